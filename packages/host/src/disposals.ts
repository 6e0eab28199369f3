import type { Logger } from "./logger.js";

/** The dispose hooks of the providers that were built for a server, or for one request. */
export class Disposals {
  readonly #hooks: { provider: string; dispose: () => unknown }[] = [];

  get isEmpty(): boolean {
    return this.#hooks.length === 0;
  }

  add(provider: string, dispose: () => unknown): void {
    this.#hooks.push({ provider, dispose });
  }

  /** Last built first, so that a provider outlives those that depend on it. Never rejects. */
  async run(logger: Logger): Promise<void> {
    for (const { provider, dispose } of this.#hooks.splice(0).reverse()) {
      try {
        await dispose();
      } catch (error) {
        logger.error("A provider's onDispose failed", { provider, error });
      }
    }
  }
}
