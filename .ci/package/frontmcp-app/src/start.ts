import { serve } from "codecall/host";
import Server from "./main.js";

const server = await serve(Server, { port: 0 });
const response = await fetch(server.url, {
  method: "POST",
  headers: { "content-type": "application/json", accept: "application/json" },
  body: JSON.stringify({ jsonrpc: "2.0", id: 1, method: "prompts/list" }),
});
console.log(await response.text());
await server.close();
