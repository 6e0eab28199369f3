// Runs the stand-in issuer on port 9000 until it is stopped, and prints a token that lasts an hour.
import { startIssuer } from "./issuer.mjs";

const issuer = await startIssuer(process.env.PUBLIC_URL ?? "http://127.0.0.1:8080/mcp", 9000);
console.log(await issuer.token({ sub: "dev", roles: ["billing"] }));
