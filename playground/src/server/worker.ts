// The Worker in which the visitor's app, the host and the plugin run.
import "./prepare.ts";
import { expose } from "comlink";
import { AppErrors } from "./app-errors.ts";
import { AppServer } from "./app-server.ts";
import { AppSource } from "./app-source.ts";
import type { ServerApi } from "./contract.ts";
import { hostWorkersOn } from "./hosted-worker.ts";

let server: AppServer;

const api: ServerApi = {
  ping() {},
  async start(app, page, workers) {
    hostWorkersOn(workers);
    const source = new AppSource(app);
    const errors = new AppErrors(source);
    // Either would end a Node process.
    addEventListener("error", (event) => {
      event.preventDefault();
      page.crashed(errors.explain(event.error ?? event.message));
    });
    addEventListener("unhandledrejection", (event) => {
      event.preventDefault();
      page.crashed(errors.explain(event.reason));
    });
    try {
      server = await AppServer.start(source.url, errors, page);
      return undefined;
    } catch (error) {
      return errors.explain(error);
    }
  },
  call: (request, name, args) => server.call(request, name, args),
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
