import { transform } from "sucrase";
import { compileWith } from "../compile.js";
import { stripperFor } from "../repair/strip-types.js";
import type { Reply, Request } from "../thread.js";

const stripTypes = stripperFor({ transform });
const reply = (message: Reply): void => postMessage(message);

addEventListener("message", ({ data }: MessageEvent<Request>) =>
  reply(compileWith(data.text, data.options, stripTypes)),
);
reply("ready");
