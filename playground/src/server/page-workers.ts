// The page starts the Workers that the library asks for. In Firefox 153, `new Worker` inside a Worker sometimes never
// returns, most often while a debugger is attached.
import type { WorkerHost } from "./contract.ts";

// Loads a Worker's file with its messages on a port, so that none passes through the page's thread. Made from a blob,
// it inherits the page's content security policy.
const bootstrap = `addEventListener("message", ({ data: url, ports: [port] }) => {
  self.postMessage = (message) => port.postMessage(message);
  import(url).then(() => {
    port.onmessage = ({ data }) => dispatchEvent(new MessageEvent("message", { data }));
  }, reportError);
}, { once: true });`;
const bootstrapUrl = URL.createObjectURL(new Blob([bootstrap], { type: "text/javascript" }));

/** The Workers of one server. `hosted-worker.ts` is the server's end of each. */
export class PageWorkers implements WorkerHost {
  readonly #running = new Map<number, () => void>();
  #closed = false;

  run(id: number, url: string, port: MessagePort): Promise<string | undefined> {
    if (this.#closed) return Promise.resolve(undefined);
    const worker = new Worker(bootstrapUrl, { type: "module" });
    worker.postMessage(url, [port]);
    return new Promise((resolve) => {
      const end = (failure?: string): void => {
        this.#running.delete(id);
        worker.terminate();
        resolve(failure);
      };
      this.#running.set(id, end);
      worker.addEventListener("error", (event) => {
        event.preventDefault();
        end(event.message ?? "");
      });
    });
  }

  stop(id: number): void {
    this.#running.get(id)?.();
  }

  /** Ends every Worker, and starts none that the server had already asked for. */
  close(): void {
    this.#closed = true;
    for (const end of this.#running.values()) end();
  }
}
