import { type ChildProcess, fork } from "node:child_process";
import { EmbeddingError } from "../meaning/parts.js";
import type { Reply, Request } from "./serve.js";

type Methods = Record<string, (...input: never[]) => unknown>;

/**
 * Calls into a child process. Native code runs there rather than in a thread, where its crash would be the server's.
 * The child keeps Node alive only while a call is in flight, and ends when its parent does.
 */
export class Child<Served extends Methods> {
  readonly #process: ChildProcess;
  readonly #exited: Promise<void>;
  readonly #calls = new Map<number, { resolve(value: unknown): void; reject(error: Error): void }>();
  #nextId = 0;
  #failure: Error | undefined;

  constructor(script: URL, onProgress: (message: string) => void = () => {}) {
    // The server's stdout may carry the protocol, so the child gets none.
    this.#process = fork(script, {
      execArgv: [],
      serialization: "advanced",
      stdio: ["ignore", "ignore", "ignore", "ipc"],
    });
    this.#process.on("message", (reply: Reply) =>
      "progress" in reply ? onProgress(reply.progress) : this.#settle(reply),
    );
    this.#exited = new Promise((resolve) => {
      const fail = (cause: unknown): void => {
        this.#failure ??= new EmbeddingError(
          "The process that it runs in stopped. Check the server's memory and log.",
          { cause },
        );
        for (const call of this.#calls.values()) call.reject(this.#failure);
        this.#calls.clear();
        resolve();
      };
      this.#process.on("error", fail).on("exit", (code, signal) => fail(`It ended with ${signal ?? `code ${code}`}.`));
    });
  }

  get hasStopped(): boolean {
    return this.#failure !== undefined;
  }

  call<Name extends keyof Served & string>(
    method: Name,
    ...input: Parameters<Served[Name]>
  ): Promise<Awaited<ReturnType<Served[Name]>>> {
    return new Promise((resolve, reject) => {
      if (this.#failure) return reject(this.#failure);
      const id = this.#nextId++;
      this.#calls.set(id, { resolve, reject });
      this.#keepAlive("ref");
      this.#process.send({ id, method, input } satisfies Request);
    });
  }

  async close(): Promise<void> {
    this.#failure ??= new EmbeddingError("The index is closed.");
    this.#keepAlive("ref");
    this.#process.kill("SIGKILL");
    await this.#exited;
  }

  #settle(reply: Exclude<Reply, { progress: string }>): void {
    const call = this.#calls.get(reply.id);
    this.#calls.delete(reply.id);
    if (this.#calls.size === 0 && !this.#failure) this.#keepAlive("unref");
    if ("value" in reply) call?.resolve(reply.value);
    else call?.reject(new EmbeddingError(reply.message, { cause: reply.cause }));
  }

  #keepAlive(change: "ref" | "unref"): void {
    this.#process[change]();
    this.#process.channel?.[change]();
  }
}
