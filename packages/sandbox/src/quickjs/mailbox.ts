// Shared memory through which the server hands text to a worker that is blocked, and so cannot receive messages.

const CAPACITY = 128 * 1024;
const CHUNK = 8192;
const State = { empty: 0, partial: 1, complete: 2, cancelled: 3 } as const;

export class Mailbox {
  readonly memory: SharedArrayBuffer;
  /** The state, then the length of the text. */
  readonly #header: Int32Array;
  readonly #units: Uint16Array;

  constructor(memory = new SharedArrayBuffer(8 + CAPACITY * 2)) {
    this.memory = memory;
    this.#header = new Int32Array(memory, 0, 2);
    this.#units = new Uint16Array(memory, 8);
  }

  /** Posts as much as fits, and returns the rest, for when the worker asks for more. */
  post(text: string): string {
    const length = Math.min(text.length, CAPACITY);
    for (let index = 0; index < length; index++) this.#units[index] = text.charCodeAt(index);
    this.#header[1] = length;
    this.#signal(length < text.length ? State.partial : State.complete);
    return text.slice(length);
  }

  cancel(): void {
    this.#signal(State.cancelled);
  }

  /** Forgets what a job left unread. The worker must not be running one. */
  clear(): void {
    Atomics.store(this.#header, 0, State.empty);
  }

  /** Blocks until the whole text has come. Undefined means that the job was cancelled. */
  take(askForMore: () => void): string | undefined {
    let text = "";
    for (;;) {
      Atomics.wait(this.#header, 0, State.empty);
      const state = Atomics.exchange(this.#header, 0, State.empty);
      if (state === State.cancelled) return undefined;
      if (state === State.empty) continue;
      const units = this.#units.subarray(0, this.#header[1]);
      for (let at = 0; at < units.length; at += CHUNK) {
        text += Reflect.apply(String.fromCharCode, undefined, units.subarray(at, at + CHUNK));
      }
      if (state === State.complete) return text;
      askForMore();
    }
  }

  #signal(state: number): void {
    Atomics.store(this.#header, 0, state);
    Atomics.notify(this.#header, 0);
  }
}
