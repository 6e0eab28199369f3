// The Worker in which the visitor's app, the host and the plugin run.
import "./prepare.ts";
import { expose } from "comlink";
import { messageOf } from "../problem.ts";
import { AppServer } from "./app-server.ts";
import type { ServerApi } from "./contract.ts";

let server: AppServer;

expose({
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
} satisfies ServerApi);
