import { startThread } from "#agentscript/platform";
import type { Verdict } from "./contract.js";
import type { Reply, Request, Thread } from "./thread.js";
import { refusal } from "./verdicts.js";

const MAX_WORKERS = 4;
/** As many as a sandbox lets wait, so that a crowd of scripts is not refused for having types. */
const MAX_QUEUED = 10_000;
const MAX_QUEUED_CHARS = 64 * 1024 * 1024;
/** How long a worker may keep others waiting before another is started. Ordinary texts take a few milliseconds. */
const PATIENCE_MS = 100;
const START_TIMEOUT_MS = 20_000;

/** Wall-clock time, so it is many times what an ordinary text of that size needs, even on a busy machine. */
const budgetMs = (text: string): number => 1500 + Math.ceil(text.length / 50);

type Timer = ReturnType<typeof setTimeout>;

interface Job {
  readonly request: Request;
  settle(verdict: Verdict): void;
}

interface Worker {
  readonly thread: Thread;
  /** `slow` is `busy` for longer than others should wait. */
  state: "starting" | "idle" | "busy" | "slow";
  job?: Job | undefined;
  /** Runs in every state but `idle`, and is what keeps the process alive. */
  timer?: Timer | undefined;
}

function gaveUp(code: string, text: string): Verdict {
  return refusal([{ code, line: 1, text }]);
}

const aborted = (): Verdict => gaveUp("COMPILER_ABORTED", "The request ended before the script was checked.");
const failed = (reason: string): Verdict =>
  gaveUp("COMPILER_FAILED", `The script could not be checked: the compiler's worker failed (${reason}).`);

/** Workers that each compile one text at a time, so that killing one harms no other text. */
export class WorkerPool {
  readonly #workers = new Set<Worker>();
  readonly #queue: Job[] = [];
  readonly #dying = new Set<Promise<void>>();
  #unsettledChars = 0;
  #closed = false;

  compile(request: Request, signal: AbortSignal | undefined): Promise<Verdict> {
    if (this.#closed || signal?.aborted) return Promise.resolve(aborted());
    if (this.#queue.length >= MAX_QUEUED || this.#unsettledChars >= MAX_QUEUED_CHARS) {
      return Promise.resolve(
        gaveUp("COMPILER_BUSY", "Too many scripts are waiting to be checked. Send it again shortly."),
      );
    }
    this.#unsettledChars += request.text.length;
    return new Promise<Verdict>((resolve) => {
      const abort = (): void => this.#abort(job);
      const job: Job = {
        request,
        settle(verdict) {
          signal?.removeEventListener("abort", abort);
          resolve(verdict);
        },
      };
      signal?.addEventListener("abort", abort);
      this.#queue.push(job);
      this.#dispatch();
    }).finally(() => (this.#unsettledChars -= request.text.length));
  }

  async close(): Promise<void> {
    this.#closed = true;
    for (const job of this.#queue.splice(0)) job.settle(aborted());
    for (const worker of this.#workers) this.#kill(worker, aborted());
    await Promise.all(this.#dying);
  }

  #dispatch(): void {
    for (const worker of this.#workers) {
      const job = worker.state === "idle" ? this.#queue.shift() : undefined;
      if (job) this.#run(worker, job);
    }
    const [spared, ...idle] = [...this.#workers].filter(({ state }) => state === "idle");
    if (spared) for (const worker of idle) this.#kill(worker, aborted());
    const allSlow = [...this.#workers].every(({ state }) => state === "slow");
    if (this.#queue.length > 0 && allSlow && this.#workers.size < MAX_WORKERS) this.#start();
  }

  #start(): void {
    try {
      const worker: Worker = {
        state: "starting",
        thread: startThread({
          reply: (reply) => this.#replied(worker, reply),
          failed: (reason) => this.#failed(worker, reason),
        }),
        timer: setTimeout(() => this.#failed(worker, "it did not start in time"), START_TIMEOUT_MS),
      };
      this.#workers.add(worker);
    } catch (error) {
      for (const job of this.#queue.splice(0))
        job.settle(failed(error instanceof Error ? error.message : "no workers"));
    }
  }

  #run(worker: Worker, job: Job): void {
    const limitMs = budgetMs(job.request.text);
    const timedOut = (): void => {
      const text = `Checking the script took over ${limitMs}ms. Send plain JavaScript, with less nesting or less inline data.`;
      this.#kill(worker, gaveUp("COMPILER_TIMEOUT", text));
    };
    worker.state = "busy";
    worker.job = job;
    // In two steps, so that a reply that came while this thread was blocked is read before the worker is killed.
    worker.timer = setTimeout(() => {
      worker.state = "slow";
      worker.timer = setTimeout(timedOut, limitMs - PATIENCE_MS);
      this.#dispatch();
    }, PATIENCE_MS);
    worker.thread.send(job.request);
  }

  #replied(worker: Worker, reply: Reply): void {
    if (!this.#workers.has(worker)) return;
    clearTimeout(worker.timer);
    if (reply !== "ready") worker.job?.settle(reply);
    worker.job = undefined;
    worker.state = "idle";
    this.#dispatch();
  }

  #failed(worker: Worker, reason: string): void {
    if (!this.#workers.has(worker)) return;
    // A worker that cannot start would be started again for ever on behalf of the same jobs.
    if (worker.state === "starting") for (const job of this.#queue.splice(0)) job.settle(failed(reason));
    this.#kill(worker, failed(reason));
  }

  #abort(job: Job): void {
    const worker = [...this.#workers].find((each) => each.job === job);
    if (worker) return this.#kill(worker, aborted());
    this.#queue.splice(this.#queue.indexOf(job), 1);
    job.settle(aborted());
  }

  #kill(worker: Worker, verdict: Verdict): void {
    if (!this.#workers.delete(worker)) return;
    clearTimeout(worker.timer);
    worker.job?.settle(verdict);
    const dying = worker.thread.kill().finally(() => this.#dying.delete(dying));
    this.#dying.add(dying);
    this.#dispatch();
  }
}
