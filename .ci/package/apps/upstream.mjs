import { serve, tool, z } from "codecall/host";

const double = tool({ name: "double", inputSchema: { n: z.number() } })(({ n }) => ({ n: n * 2 }));
await serve({ info: { name: "maths", version: "1" }, tools: [double] }, { stdio: true });
