// Guarantees: what we write to a stderr that nobody reads takes bounded memory, and what is dropped is counted.
import { Console } from "node:console";
import { Writable } from "node:stream";

const MAX_UNREAD_CHARS = 4 * 2 ** 20;
/** What a write that waits takes besides its text. */
const WRITE_CHARS = 64;
const STUCK_MS = 2000;

let unreadChars = 0;
let dropped = 0;
let writes = 0;
let shared: Console | undefined;

/** A console whose every method prints to stderr. */
export function stderrConsole(): Console {
  const write = (text: string, _encoding: string, done: () => void): void => {
    writeText(text);
    done();
  };
  return (shared ??= new Console(new Writable({ decodeStrings: false, write })));
}

export function writeLogLine(line: string): void {
  writeText(`${line}\n`);
}

function writeText(text: string): void {
  const { stderr } = process;
  if (dropped > 0 || unreadChars > MAX_UNREAD_CHARS) return void dropped++;
  let chars = 0;
  stderr.write(text, (error) => {
    // The reader has gone. The stream reports that next, and unheard it would end the process.
    if (error && stderr.listenerCount("error") === 0) stderr.once("error", () => {});
    writes++;
    unreadChars -= chars;
    if (unreadChars === 0 && dropped > 0) reportDropped();
  });
  // A write that went through at once is called back only in a later tick.
  if (stderr.writableLength > 0) unreadChars += chars = text.length + WRITE_CHARS;
}

function reportDropped(): void {
  const message = "Log lines were dropped, since stderr was not read";
  const line = JSON.stringify({ time: new Date().toISOString(), level: "warn", message, dropped });
  dropped = 0;
  writeLogLine(line);
}

/** For a process whose work is over. Node would wait without end for a reader that takes nothing from stderr. */
export function exitIfStderrIsStuck(mayExit: () => boolean): void {
  const before = writes;
  setTimeout(() => {
    if (process.stderr.writableLength === 0 || !mayExit()) return;
    if (writes === before && process.stdout.writableLength === 0) process.exit();
    exitIfStderrIsStuck(mayExit);
  }, STUCK_MS).unref();
}
