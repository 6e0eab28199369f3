// All that has passed between a job and its host. Run again with the same replies, a job sends the same messages, so
// one that only waits can give up its child or worker and later be brought back to where it was.
import { BLOCKING, type Message, type Reply } from "./protocol.js";

/** A job that has exchanged more keeps its child or worker, and no transcript. */
const MAX_CHARS = 4 * 1024 * 1024;
const MAX_ENTRIES = 20_000;
/** Estimates of what a replay costs beside the script's own computing: a new realm, each message, and its text. */
const COST_MS = { realm: 2, entry: 0.02, char: 1e-5 };

export class Transcript {
  /** The replies to requests that do not block. A guest takes them in this order, whenever they arrive. */
  readonly replies: Reply[] = [];
  chars = 0;
  readonly #blockingReplies: string[] = [];
  readonly #messages: Message[] = [];
  #repeated = 0;
  #repeatedBlocking = 0;

  get isFull(): boolean {
    return this.chars > MAX_CHARS || this.#entries > MAX_ENTRIES;
  }

  get replayMs(): number {
    return COST_MS.realm + this.#entries * COST_MS.entry + this.chars * COST_MS.char;
  }

  /** Whether the guest has yet to repeat some of its messages. */
  get replaying(): boolean {
    return this.#repeated < this.#messages.length;
  }

  addMessage(message: Message): void {
    this.#repeated = this.#messages.push(message);
    this.chars += message.text.length;
  }

  addReply(reply: Reply): void {
    if (reply.id === BLOCKING) this.#blockingReplies.push(reply.text);
    else this.replies.push(reply);
    this.chars += reply.text.length;
  }

  rewind(): void {
    this.#repeated = this.#repeatedBlocking = 0;
  }

  /** Whether this is the next message that the guest sent before. */
  repeat(message: Message): boolean {
    const earlier = this.#messages[this.#repeated++];
    return earlier?.op === message.op && earlier.text === message.text && idOf(earlier) === idOf(message);
  }

  nextBlockingReply(): string | undefined {
    return this.#blockingReplies[this.#repeatedBlocking++];
  }

  get #entries(): number {
    return this.#messages.length + this.replies.length;
  }
}

function idOf(message: Message): number | undefined {
  return message.type === "request" ? message.id : undefined;
}
