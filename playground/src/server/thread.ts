import { proxy, wrap, type Remote } from "comlink";
import type { AppError, CompiledApp, PageListener, ServerApi } from "./contract.ts";
import { PageWorkers } from "./page-workers.ts";
// oxlint-disable-next-line import/default -- With this query, Vite exports the bundle's address.
import workerUrl from "./worker.ts?worker&url";

const PING_MS = 1000;
/** Counted in pings, since a browser slows the timers of a tab that is not shown. */
const MAX_MISSED_PINGS = 10;

// A Worker that is loaded by its address takes its policy from the response's headers, and a static host sends none.
// One made from a blob inherits the page's.
const bootstrap = `import ${JSON.stringify(new URL(workerUrl, location.href).href)};`;
const bootstrapUrl = URL.createObjectURL(new Blob([bootstrap], { type: "text/javascript" }));

/** The page's handle on one server's Worker. It ends a Worker that crashes or stops answering. */
export class ServerThread {
  readonly #worker = new Worker(bootstrapUrl, { type: "module", name: "server" });
  readonly #api: Remote<ServerApi> = wrap(this.#worker);
  readonly #workers = new PageWorkers();
  readonly #listener: PageListener;
  readonly #pending = new Set<(error: Error) => void>();
  #ended: Error | undefined;
  #watchdog: ReturnType<typeof setInterval> | undefined;

  constructor(listener: PageListener) {
    this.#listener = listener;
    this.#worker.addEventListener("error", ({ message }) =>
      this.#fail({ message: message || "The server's code did not load." }),
    );
  }

  /** Gives what the app threw, if it did not start. */
  async start(app: CompiledApp): Promise<AppError | undefined> {
    // The first answer may take long on a slow network, and no code of the app has run yet.
    await this.use((api) => api.ping());
    this.#watch();
    const { activity, capabilities, ask } = this.#listener;
    const page: PageListener = {
      activity: (given) => void (this.#ended || activity(given)),
      capabilities: (given) => void (this.#ended || capabilities(given)),
      ask: (question) => (this.#ended ? Promise.resolve({ action: "cancel" }) : ask(question)),
      crashed: ({ message, place }) => this.#fail({ message: `The app crashed: ${message}`, place }),
    };
    return this.use((api) => api.start(app, proxy(page), proxy(this.#workers)));
  }

  /** Rejects if the Worker ends first. */
  use<Value>(request: (api: Remote<ServerApi>) => Promise<Value>): Promise<Value> {
    if (this.#ended) return Promise.reject(this.#ended);
    return new Promise((resolve, reject) => {
      this.#pending.add(reject);
      request(this.#api)
        .then(resolve, reject)
        .finally(() => this.#pending.delete(reject));
    });
  }

  /** Ends the Worker, and those that it asked for. */
  stop(reason: string): void {
    this.#ended ??= new Error(reason);
    clearInterval(this.#watchdog);
    this.#worker.terminate();
    this.#workers.close();
    for (const reject of this.#pending) reject(this.#ended);
    this.#pending.clear();
  }

  #watch(): void {
    let missed = 0;
    this.#watchdog = setInterval(() => {
      if (missed++ === 0) void this.#api.ping().then(() => (missed = 0));
      if (missed <= MAX_MISSED_PINGS) return;
      this.#fail({
        message: `The app blocked its thread for ${MAX_MISSED_PINGS} seconds, and was stopped. Look for an endless loop.`,
      });
    }, PING_MS);
  }

  #fail(error: AppError): void {
    if (this.#ended) return;
    this.stop(error.message);
    this.#listener.crashed(error);
  }
}
