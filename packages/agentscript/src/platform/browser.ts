import { transform } from "sucrase";
import type { StripTypes } from "../repair/read.js";
import { stripperFor } from "../repair/strip-types.js";
import type { Reply, Thread, ThreadListener } from "../thread.js";

export const stripTypes: StripTypes = /* @__PURE__ */ stripperFor({ transform });

export function startThread(listener: ThreadListener): Thread {
  // Bundlers find a worker's file only when it is written in exactly this form.
  const worker = new Worker(new URL("./browser-worker.js", import.meta.url), { type: "module" });
  worker.addEventListener("message", (event: MessageEvent<Reply>) => listener.reply(event.data));
  worker.addEventListener("error", (event) => {
    // Otherwise it is reported again as an error of the worker that the server runs in.
    event.preventDefault();
    listener.failed(event.message || "it did not load");
  });
  return {
    send: (request) => worker.postMessage(request),
    kill: async () => worker.terminate(),
  };
}
