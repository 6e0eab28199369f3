import type { Root, Server } from "@modelcontextprotocol/server";
import type { Logger } from "../logger.js";

/** For the client's handshake, and then for its answer. */
const WAIT_MS = 5000;

/**
 * The roots of the one client that a stdio server has. Any other server has none, so that no caller's reach another's
 * calls. The client is asked only when someone wants them.
 */
export class ClientRoots {
  readonly #listeners = new Set<() => void>();
  #server: Server | undefined;
  #known: Promise<readonly Root[]> | undefined;
  #endWait: (() => void) | undefined;

  constructor(
    private readonly logger: Logger,
    private readonly servesStdio: boolean,
  ) {}

  /** Never rejects. */
  list(): Promise<readonly Root[]> {
    return (this.#known ??= this.#ask());
  }

  /** Returns the function that stops it. */
  subscribe(listener: () => void): () => void {
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  }

  /** Call it with the stdio connection's server, before it connects. A client of the new era has no roots to give here. */
  follow(server: Server): void {
    const changed = (): void => {
      this.#known = undefined;
      for (const listener of this.#listeners) listener();
    };
    server.oninitialized = () => {
      this.#server = server;
      if (this.#endWait) this.#endWait();
      else if (this.#known) changed();
    };
    server.setNotificationHandler("notifications/roots/list_changed", changed);
  }

  close(): void {
    this.#endWait?.();
  }

  async #ask(): Promise<readonly Root[]> {
    if (!this.#server && this.servesStdio) {
      let timer: ReturnType<typeof setTimeout> | undefined;
      await new Promise<void>((resolve) => (timer = setTimeout((this.#endWait = resolve), WAIT_MS)));
      clearTimeout(timer);
      this.#endWait = undefined;
    }
    if (!this.#server?.getClientCapabilities()?.roots) return [];
    try {
      return (await this.#server.listRoots(undefined, { timeout: WAIT_MS })).roots;
    } catch (error) {
      this.logger.warn("The client did not give its roots", { error });
      this.#known = undefined;
      return [];
    }
  }
}
