import { readlinkSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { parentPort } from "node:worker_threads";
import { libraryFiles } from "../library-files.js";
import type { FromWorker } from "./messages.js";
import { serveWorker } from "./worker.js";

const post = (message: FromWorker): void => parentPort?.postMessage(message);

try {
  post({ type: "clock", path: `/proc/${readlinkSync("/proc/thread-self")}/stat` });
} catch {
  // Only Linux has it. Elsewhere the server uses another clock.
}
parentPort?.on("message", serveWorker(post, libraryFiles(fileURLToPath(new URL(".", import.meta.url)))));
