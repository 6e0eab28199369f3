import { parentPort } from "node:worker_threads";
import { transform } from "sucrase";
import { compileWith } from "../compile.js";
import { stripperFor } from "../repair/strip-types.js";
import type { Reply, Request } from "../thread.js";

const stripTypes = stripperFor({ transform });
const reply = (message: Reply): void => parentPort?.postMessage(message);

parentPort?.on("message", ({ text, options }: Request) => reply(compileWith(text, options, stripTypes)));
reply("ready");
