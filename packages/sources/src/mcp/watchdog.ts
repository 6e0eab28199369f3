// Tells a command that has frozen from one that is busy. From outside both are silent, so it goes by what the server
// may be doing: it is never given up while a call is awaited, nor while a write is within its time limit, even if the
// write's caller has left. It pings only on suspicion, since many servers log each request.
import { MAX_DELAY_MS, within } from "#core/sources";
import type { Client } from "@modelcontextprotocol/client";
import type { CallOutcome } from "codecall/core";

const CHECKS_PER_LIMIT = 4;
const SECOND_TRY_MS = 1000;
const NO_TIMEOUT = { timeout: MAX_DELAY_MS };

interface Limits {
  /** How long it may be silent with nothing to do. */
  readonly connectTimeoutMs: number;
  readonly callTimeoutMs: number;
}

export class Watchdog {
  #awaited = 0;
  #writingUntil = 0;
  #heardAt = performance.now();
  /** Settles when the server answers, or its connection closes. */
  #ping: Promise<void> | undefined;

  constructor(
    private readonly client: Client,
    private readonly limits: Limits,
    private readonly onFrozen: () => void,
  ) {}

  /**
   * Waits until a server that has been quiet shows life, or is given up. A call that was sent to a frozen server would
   * be in doubt, and would put off the restart. False if it is still silent.
   */
  async awaitLife(signal: AbortSignal): Promise<boolean> {
    const { connectTimeoutMs, callTimeoutMs } = this.limits;
    if (performance.now() - this.#heardAt > connectTimeoutMs / CHECKS_PER_LIMIT) this.#suspect();
    // A signal of its own, since Node warns when many waiters listen to one.
    if (this.#ping) await within(callTimeoutMs, this.#ping, AbortSignal.any([signal]));
    return !this.#ping;
  }

  /** `send` never rejects. */
  async watch(isWrite: boolean, send: () => Promise<CallOutcome>): Promise<CallOutcome> {
    const deadline = performance.now() + this.limits.callTimeoutMs;
    this.#awaited++;
    const outcome = await send();
    this.#awaited--;
    if (isAbandoned(outcome)) {
      if (isWrite) this.#writingUntil = Math.max(this.#writingUntil, deadline);
      this.#suspect();
    } else this.#heardAt = performance.now();
    return outcome;
  }

  #suspect(): void {
    if (this.#ping) return;
    // Counted in checks, so that a pause of this process, or a laptop's sleep, is not held against the server.
    let missed = 0;
    const checks = setInterval(() => {
      missed = this.#awaited > 0 || performance.now() < this.#writingUntil ? 0 : missed + 1;
      if (missed === CHECKS_PER_LIMIT) this.onFrozen();
    }, this.limits.connectTimeoutMs / CHECKS_PER_LIMIT).unref();
    this.#ping = this.#anyAnswer().then(() => {
      clearInterval(checks);
      this.#heardAt = performance.now();
      this.#ping = undefined;
    });
  }

  /** An error is an answer too. A server that ignores pings has at least listed its tools before. */
  async #anyAnswer(): Promise<void> {
    const { client } = this;
    const ask = (method: "ping" | "server/discover" | "tools/list"): Promise<unknown> =>
      Promise.allSettled([(async () => client.request({ method }, NO_TIMEOUT))()]);
    const ping = ask(client.getProtocolEra() === "modern" ? "server/discover" : "ping");
    const secondTryMs = Math.min(SECOND_TRY_MS, this.limits.connectTimeoutMs / CHECKS_PER_LIMIT);
    let timer: ReturnType<typeof setTimeout> | undefined;
    const listing = new Promise((resolve) => (timer = setTimeout(() => resolve(ask("tools/list")), secondTryMs)));
    await Promise.race([ping, listing]);
    clearTimeout(timer);
  }
}

/** Whether we stopped waiting for the call, so that the server may still be working on it. */
export function isAbandoned(outcome: CallOutcome): boolean {
  return outcome.kind === "failure" && (outcome.code === "CANCELLED" || outcome.code === "REQUEST_TIMEOUT");
}
