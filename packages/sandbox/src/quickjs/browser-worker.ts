import { serveWorker } from "./worker.js";

const receive = serveWorker((message) => postMessage(message));
addEventListener("message", (event) => receive((event as MessageEvent).data));
