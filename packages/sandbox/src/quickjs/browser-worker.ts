import { fetchLibrary } from "./fetch-library.js";
import { serveWorker } from "./worker.js";

const receive = serveWorker((message) => postMessage(message), fetchLibrary);
addEventListener("message", (event) => receive((event as MessageEvent).data));
