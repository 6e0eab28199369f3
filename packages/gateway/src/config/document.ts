import { readFileSync } from "node:fs";
import type { z } from "codecall/host";
import { decodeText } from "../text.js";
import { systemCodeOf } from "../values.js";

export type Path = readonly (string | number)[];

/** A mistake that the person who runs the gateway can mend. Its message names the file, the place and the cause. */
export class ConfigError extends Error {
  override readonly name = "ConfigError";
}

const UNREADABLE: Record<string, string> = {
  ENOENT: "there is no such file",
  EISDIR: "it is a folder",
  EACCES: "permission is denied",
};

export function readBytes(file: string): Buffer {
  try {
    return readFileSync(file);
  } catch (cause) {
    const code = systemCodeOf(cause) ?? "an unknown error";
    throw new ConfigError(`Cannot read ${file}: ${UNREADABLE[code] ?? code}`, { cause });
  }
}

/** Words a mistake together with the place where it stands. */
export abstract class Locator {
  abstract readonly file: string;

  /** `file:line:column: path: text`, at the value or at the nearest one that holds it. */
  abstract describe(path: Path, text: string): string;

  error(path: Path, text: string): ConfigError {
    return new ConfigError(this.describe(path, text));
  }

  /** Parses the value that stands at `path`. Throws a {@link ConfigError} with a line for each mistake. */
  parse<Schema extends z.ZodType>(schema: Schema, value: unknown, path: Path): z.output<Schema> {
    const parsed = schema.safeParse(value, { jitless: true });
    if (parsed.success) return parsed.data;
    throw this.errorOf(parsed.error, path);
  }

  errorOf({ issues }: z.ZodError, path: Path): ConfigError {
    const lines = issues.map((issue) => {
      const key = issue.code === "unrecognized_keys" ? issue.keys.slice(0, 1) : [];
      // The plugin explains a mistake in its own options.
      const text = "explanation" in issue ? String(issue.explanation) : issue.message;
      return this.describe([...path, ...(issue.path as Path), ...key], text);
    });
    return new ConfigError(lines.join("\n"));
  }
}

/** A config file in any format, which knows where each of its values stands. */
export abstract class ConfigDocument extends Locator {
  abstract readonly value: unknown;
  /** What was read in a way that its author may not have meant. */
  readonly warnings: string[] = [];
  /** Without a byte order mark. */
  readonly text: string;
  #lineStarts: number[] | undefined;

  constructor(
    readonly file: string,
    readonly bytes: Uint8Array,
  ) {
    super();
    const unicode = decodeText(bytes);
    if (unicode === undefined) this.warnings.push(`${file} is not UTF-8 or UTF-16, so it was read as Windows-1252`);
    this.text = unicode ?? decodeWindows1252(bytes);
    const fence = /^\s*```/.exec(this.text)?.[0];
    if (fence) throw new ConfigError(`${this.placeAt(fence.length - 3)}: remove the Markdown fence around the config`);
  }

  /** Where the value's name begins in the text. Undefined if there is no such value. */
  protected abstract offsetOf(path: Path): number | undefined;

  describe(path: Path, text: string): string {
    let offset: number | undefined;
    for (let length = path.length; offset === undefined && length >= 0; length--)
      offset = this.offsetOf(path.slice(0, length));
    return [this.placeAt(offset ?? 0), spell(path), text].filter(Boolean).join(": ");
  }

  at(path: Path): unknown {
    return valueAt(this.value, path);
  }

  /** The value at `path`, unless it is absent or null. Throws a {@link ConfigError} if it does not fit. */
  read<Schema extends z.ZodType>(schema: Schema, ...path: Path): z.output<Schema> | undefined {
    const value = this.at(path);
    return value == null ? undefined : this.parse(schema, value, path);
  }

  protected placeAt(offset: number): string {
    this.#lineStarts ??= [0, ...Array.from(this.text.matchAll(/\r\n?|\n/g), (end) => end.index + end[0].length)];
    const line = this.#lineStarts.findLastIndex((start) => start <= offset);
    return `${this.file}:${line + 1}:${offset - (this.#lineStarts[line] ?? 0) + 1}`;
  }
}

export function decodeWindows1252(bytes: Uint8Array): string {
  // Streaming keeps Node from taking its Latin-1 shortcut, which loses the euro sign and curly quotes.
  return new TextDecoder("windows-1252").decode(bytes, { stream: true });
}

export function valueAt(root: unknown, path: Path): unknown {
  return path.reduce<unknown>(
    (holder, key) =>
      typeof holder === "object" && holder && Object.hasOwn(holder, key) ? Object(holder)[key] : undefined,
    root,
  );
}

export function startsWith(path: Path, start: Path): boolean {
  return start.every((key, index) => path[index] === key);
}

export function spell(path: Path): string {
  const step = (key: string | number): string =>
    typeof key === "string" && /^[\w$-]+$/.test(key) ? `.${key}` : `[${JSON.stringify(key)}]`;
  return path.map(step).join("").replace(/^\./, "");
}
