// Keeps a server's credentials out of its errors and its log, where we repeat them. It finds only what it has been
// given, in the usual encodings. A successful result is data, and goes only through `maskCertain`.
import { messageOf, type FailedOutcome, type Logger } from "#core/sources";

const MASK = "[redacted]";
/** A shorter text would be found in any message. */
const MIN_CHARS = 4;
/** Below this, a secret may be part of another word, and counts only where it stands alone. */
const DISTINCT_CHARS = 12;
/** Of a secret that a length limit has cut, this much of its start is enough to know it by. */
const CUT_START_CHARS = 6;
const CUT = "...";
/** Tokens that rotate would otherwise pile up. */
const MAX_ADDED = 64;
const MAX_DEPTH = 100;
const WORD = /[\p{L}\p{N}]/u;

export class Secrets {
  readonly #configured: readonly string[];
  readonly #added = new Map<string, string[]>();

  constructor(configured: Iterable<string> = []) {
    this.#configured = [...new Set([...configured].flatMap(formsOf))];
  }

  /** For those that turn up later, such as a login's tokens. The latest 64 are kept. */
  add(...secrets: (string | undefined)[]): void {
    for (const secret of secrets) {
      if (!secret) continue;
      this.#added.delete(secret);
      this.#added.set(secret, formsOf(secret));
    }
    for (const oldest of [...this.#added.keys()].slice(0, -MAX_ADDED)) this.#added.delete(oldest);
  }

  /** These, and those that it has been given by `add`. For one caller's credentials, which no other call should keep. */
  with(others: readonly string[]): Secrets {
    return new Secrets([...others, ...this.#added.keys()]);
  }

  includes(text: string): boolean {
    return this.#forms.includes(text);
  }

  mask(text: string): string {
    const found = this.#forms.flatMap((form) => placesOf(form, text)).sort(([a], [b]) => a - b);
    let [masked, done] = ["", 0];
    for (const [start, end] of found) {
      if (start >= done) masked += text.slice(done, start) + MASK;
      done = Math.max(done, end);
    }
    return masked + text.slice(done);
  }

  /** For data, which a false match would spoil: only whole secrets that are too long to be there by chance. */
  maskCertain(text: string): string {
    return this.#forms.reduce(
      (rest, form) => (form.length < DISTINCT_CHARS ? rest : rest.replaceAll(form, MASK)),
      text,
    );
  }

  /** A copy with every string masked, names of fields included. An error keeps its name, code, stack and cause. */
  maskData<Data>(data: Data): Data {
    // Each value is replaced by one of its own type, short of absurd nesting.
    return this.#copy(data, 0) as Data;
  }

  maskFailure(failure: FailedOutcome): FailedOutcome {
    const { message, details, result, cause } = failure;
    // The protocol's own words stay, even if one of them is somebody's password.
    const content = result?.content.map(({ type, text, ...rest }) => ({
      ...this.maskData(rest),
      type,
      ...(text !== undefined && { text: this.maskData(text) }),
    }));
    return {
      ...failure,
      ...(message !== undefined && { message: this.mask(message) }),
      ...(details !== undefined && { details: this.maskData(details) }),
      ...(cause !== undefined && { cause: this.maskData(cause) }),
      ...(result && content && { result: { ...this.maskData({ ...result, content: [] }), content } }),
    };
  }

  /** A logger that masks whatever it is given. */
  guard(logger: Logger): Logger {
    const writer =
      (level: "debug" | "info" | "warn" | "error"): Logger["info"] =>
      (message, fields) => {
        if (logger.enabled(level)) logger[level](this.mask(message), this.maskData(fields));
      };
    return {
      debug: writer("debug"),
      info: writer("info"),
      warn: writer("warn"),
      error: writer("error"),
      enabled: (level) => logger.enabled(level),
      child: (name) => this.guard(logger.child(name)),
    };
  }

  get #forms(): string[] {
    return [...this.#configured, ...[...this.#added.values()].flat()];
  }

  #copy(value: unknown, depth: number): unknown {
    if (typeof value === "string") return this.mask(value);
    if (typeof value !== "object" || value === null) return value;
    if (depth > MAX_DEPTH) return CUT;
    if (Array.isArray(value)) return value.map((item) => this.#copy(item, depth + 1));
    if (value instanceof Error) {
      const options = value.cause === undefined ? undefined : { cause: this.#copy(value.cause, depth + 1) };
      const error = new Error(this.mask(messageOf(value)), options);
      return Object.assign(error, {
        name: value.name,
        stack: this.mask(value.stack ?? ""),
        code: this.#copy(Object(value).code, depth + 1),
      });
    }
    return Object.fromEntries(
      Object.entries(value).map(([key, item]) => [this.mask(key), this.#copy(item, depth + 1)]),
    );
  }
}

/** As it is, and as a URL or JSON would hold it. Output comes a line at a time, so each long line counts too. */
function formsOf(secret: string): string[] {
  const json = (text: string): string => JSON.stringify(text).slice(1, -1);
  const ascii = json(secret).replace(/[^ -~]/g, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`);
  const inForm = new URLSearchParams({ "": secret }).toString().slice(1);
  const whole = Buffer.from(secret).toString(); // A lone surrogate cannot be encoded.
  const inUrl = [inForm, encodeURIComponent(whole), encodeURIComponent(whole).replaceAll("%2F", "/"), encodeURI(whole)];
  const lines = secret.split(/\r?\n/).filter((line) => line.length >= DISTINCT_CHARS && !line.startsWith("-----"));
  const forms = [
    secret,
    ...[json(secret), ascii].flatMap((text) => [text, text.replaceAll("/", "\\/"), json(text)]),
    ...inUrl.flatMap((text) => [text, text.replace(/%[\dA-F]{2}/g, (escape) => escape.toLowerCase())]),
    ...lines,
  ];
  return secret.trim().length < MIN_CHARS ? [] : [...new Set(forms)];
}

function placesOf(form: string, text: string): [start: number, end: number][] {
  const places: [number, number][] = [];
  const head = form.slice(0, CUT_START_CHARS);
  for (let start = text.indexOf(head); start >= 0; start = text.indexOf(head, start + 1)) {
    let end = start + head.length;
    while (end - start < form.length && text[end] === form[end - start]) end++;
    const isWhole = end - start === form.length;
    if (!isWhole && !text.startsWith(CUT, end)) continue;
    // In `%3Dsecret` and `\nsecret`, the letter before it ends an escape.
    const before = text.slice(Math.max(0, start - 3), start).replace(/(%[\da-f]{2}|\\[nrt])$/i, " ");
    if (form.length < DISTINCT_CHARS && WORD.test(before.slice(-1) + (text[end] ?? ""))) continue;
    places.push([start, end]);
    start = end - 1;
  }
  return places;
}
