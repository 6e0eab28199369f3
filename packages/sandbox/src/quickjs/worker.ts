import { Execution, type Link } from "../execution.js";
import { BLOCKING, type Command, type RealmSpec, type Report } from "../protocol.js";
import type { ReadLibrary, Realm } from "../realm/realm.js";
import { Mailbox } from "./mailbox.js";
import type { FromWorker, Init, ToWorker } from "./messages.js";
import { FIRST_REALM, createRealm, realmOrError } from "./realm.js";

/** What a worker may send before it lets the server catch up. */
const WINDOW_MESSAGES = 256;
const WINDOW_LENGTH = 2 ** 20;
/** Without shared memory a worker cannot wait for the server, so it takes at least this long over each window. */
const WINDOW_MS = 10;

/** A worker's side of the protocol, in Node and in a browser. Returns the handler for the server's messages. */
export function serveWorker(
  post: (message: FromWorker) => void,
  readLibrary: ReadLibrary,
): (message: ToWorker) => void {
  let worker: QuickJsWorker;
  return (message) => {
    if (message.type === "init") worker = new QuickJsWorker(message, post, readLibrary);
    else worker.accept(message);
  };
}

class QuickJsWorker implements Link {
  readonly #init: Init;
  readonly #post: (message: FromWorker) => void;
  readonly #readLibrary: ReadLibrary;
  readonly #mailbox: Mailbox | undefined;
  readonly #commands: Command[] = [];
  #spec: RealmSpec | undefined;
  #realm: Realm | Error = new Error("No realm was prepared");
  #preparing = true;
  #execution: Execution | undefined;
  #window = { messages: 0, length: 0, since: 0 };

  constructor(init: Init, post: (message: FromWorker) => void, readLibrary: ReadLibrary) {
    this.#init = init;
    this.#readLibrary = readLibrary;
    this.#post = post;
    this.#mailbox = init.mailbox && new Mailbox(init.mailbox);
    void createRealm(init, FIRST_REALM, readLibrary).then(
      () => {
        post({ type: "ready" });
        this.#drain();
      },
      // A browser tells the server of an uncaught error in a worker, but not of a rejection.
      (error: unknown) =>
        setTimeout(() => {
          throw error;
        }),
    );
  }

  accept(command: Command): void {
    this.#commands.push(command);
    if (!this.#preparing) this.#drain();
  }

  report(report: Report): void {
    if (report.type === "request" || report.type === "notice") this.#pace(report.text.length);
    if (report.type === "request" && report.id === BLOCKING && !this.#mailbox) {
      throw new Error("A blocking call needs SharedArrayBuffer, which only a cross-origin isolated page has");
    }
    this.#post(report);
  }

  awaitReply(): string | undefined {
    return this.#execution?.ended ? undefined : this.#mailbox?.take(() => this.#post({ type: "more" }));
  }

  #pace(length: number): void {
    if (this.#window.messages >= WINDOW_MESSAGES || this.#window.length >= WINDOW_LENGTH) {
      if (this.#mailbox) {
        this.#post({ type: "flush" });
        if (this.awaitReply() === undefined) this.#execution?.end("aborted", "");
      } else {
        while (performance.now() < this.#window.since + WINDOW_MS);
      }
      this.#window = { messages: 0, length: 0, since: performance.now() };
    }
    this.#window.messages++;
    this.#window.length += length;
  }

  #drain(): void {
    this.#preparing = false;
    while (!this.#preparing) {
      const command = this.#commands.shift();
      if (!command) return;
      this.#obey(command);
    }
  }

  #obey(command: Command): void {
    if (command.type === "prepare") return this.#prepare(command);
    if (command.type === "run") {
      this.#window = { messages: 0, length: 0, since: performance.now() };
      this.#execution = new Execution(command, this);
      this.#execution.start(this.#realm);
    } else {
      this.#execution?.obey(command);
    }
    if (this.#execution?.ended) {
      this.#execution = undefined;
      if (this.#spec) this.#prepare(this.#spec);
    }
  }

  #prepare(spec: RealmSpec): void {
    this.#spec = spec;
    this.#preparing = true;
    void realmOrError(this.#init, spec, this.#readLibrary).then((realm) => {
      this.#realm = realm;
      this.#drain();
    });
  }
}
