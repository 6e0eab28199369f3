import { transfer } from "comlink";
import type { WorkerHost } from "./contract.ts";

let host: WorkerHost;
let started = 0;

export function hostWorkersOn(given: WorkerHost): void {
  host = given;
}

/** As much of `Worker` as the library uses, for one that the page runs. `vite.config.ts` puts it in that name's place. */
export class HostedWorker extends EventTarget {
  readonly #id = started++;
  readonly #port: MessagePort;

  constructor(url: URL | string) {
    super();
    const { port1, port2 } = new MessageChannel();
    this.#port = port1;
    port1.addEventListener("message", ({ data }) => this.dispatchEvent(new MessageEvent("message", { data })));
    port1.start();
    void host.run(this.#id, String(url), transfer(port2, [port2])).then((message) => {
      port1.close();
      if (message !== undefined) this.dispatchEvent(new ErrorEvent("error", { message }));
    });
  }

  postMessage(message: unknown): void {
    this.#port.postMessage(message);
  }

  terminate(): void {
    this.#port.close();
    host.stop(this.#id);
  }
}
