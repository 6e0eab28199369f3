// The Worker in which the visitor's app, the host and the plugin run.
import "./prepare.ts";
import { expose } from "comlink";
import { messageOf } from "../problem.ts";
import { AppServer } from "./app-server.ts";
import type { ServerApi } from "./contract.ts";

let server: AppServer;

const api: ServerApi = {
  ping() {},
  async start(code, page) {
    // Either would end a Node process.
    addEventListener("error", (event) => {
      event.preventDefault();
      page.crashed(messageOf(event.error ?? event.message));
    });
    addEventListener("unhandledrejection", (event) => {
      event.preventDefault();
      page.crashed(messageOf(event.reason));
    });
    server = await AppServer.start(code, page);
  },
  call: (name, args) => server.call(name, args),
  cancel: () => server.cancel(),
  check: (script) => server.check(script),
};

const post = postMessage.bind(self);
expose(api, {
  postMessage: (message, transfer) => post(message, { transfer }),
  addEventListener: addEventListener.bind(self),
  removeEventListener: removeEventListener.bind(self),
});
// An app that posted in a loop would bury the page in messages, and the watchdog with it.
Object.assign(self, { postMessage: undefined });
