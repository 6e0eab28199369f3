import { BLOCKING, type Command, type ExecutorListener } from "../protocol.js";
import { Mailbox } from "./mailbox.js";
import type { Build, FromWorker, ToWorker } from "./messages.js";

/** The server's end of a worker's messages, in Node and in a browser. */
export class WorkerSupervisor {
  readonly #post: (message: ToWorker) => void;
  readonly #listener: ExecutorListener;
  readonly #mailbox = typeof SharedArrayBuffer === "function" ? new Mailbox() : undefined;
  #unsent = "";
  #cancelled = false;
  #flush: ReturnType<typeof setTimeout> | undefined;

  constructor(post: (message: ToWorker) => void, listener: ExecutorListener, init: Build) {
    this.#post = post;
    this.#listener = listener;
    post({ type: "init", mailbox: this.#mailbox?.memory, ...init });
  }

  send(command: Command): void {
    if (command.type === "reply" && command.id === BLOCKING) return this.#hand(command.text);
    if (command.type === "run") {
      clearTimeout(this.#flush);
      this.#cancelled = false;
      this.#unsent = "";
      this.#mailbox?.clear();
    } else if (command.type === "cancel") {
      this.#cancelled = true;
      this.#mailbox?.cancel();
    }
    this.#post(command);
  }

  receive(message: Exclude<FromWorker, { type: "clock" }>): void {
    if (message.type === "more") this.#hand(this.#unsent);
    // A timer, so that the event loop has a turn before the flood goes on.
    else if (message.type === "flush") this.#flush = setTimeout(() => this.#hand(""));
    else this.#listener.report(message);
  }

  #hand(text: string): void {
    if (this.#mailbox && !this.#cancelled) this.#unsent = this.#mailbox.post(text);
  }
}
