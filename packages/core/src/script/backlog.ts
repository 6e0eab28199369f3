/** Far above the step in which the realm reports its reading, so that a script that has read everything has room. */
const MAX_UNREAD_CHARS = 16 * 1024 * 1024;

/**
 * The results that the server holds because the script has not read them yet. A script that starts many calls and
 * then computes would fill the server's memory with them, so its further calls wait until it catches up.
 */
export class Backlog {
  #unread = 0;
  #waiting: (() => void)[] = [];

  add(chars: number): void {
    this.#unread += chars;
  }

  read(chars: number): void {
    this.#unread = Math.max(0, this.#unread - chars);
    if (this.#unread <= MAX_UNREAD_CHARS) for (const wake of this.#waiting.splice(0)) wake();
  }

  /** Undefined when there is room now. */
  readonly room = (): Promise<void> | undefined =>
    this.#unread <= MAX_UNREAD_CHARS ? undefined : new Promise((wake) => this.#waiting.push(wake));
}
