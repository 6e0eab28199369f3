import { parseArgs } from "node:util";
import { serve } from "codecall/host";
import { Server } from "./server.js";

const { port } = parseArgs({ options: { port: { type: "string" } } }).values;

await serve(Server, port === undefined ? { stdio: true } : { port: Number(port) });
