import { readFileSync } from "node:fs";
import type { z } from "codecall/host";
import { createScanner, findNodeAtLocation, getNodeValue, parseTree, printParseErrorCode } from "jsonc-parser";
import type { Node, ParseError } from "jsonc-parser";
import { withExactIntegers } from "../exact-json.js";
import { decodeText } from "../text.js";
import { systemCodeOf } from "../values.js";

export type Path = readonly (string | number)[];

/** A mistake that the person who runs the gateway can mend. Its message names the file, the place and the cause. */
export class ConfigError extends Error {
  override readonly name = "ConfigError";
}

/** The parser recurses. As deep as a request may be, less the request around its input. */
const MAX_DEPTH = 999;

const UNREADABLE: Record<string, string> = {
  ENOENT: "there is no such file",
  EISDIR: "it is a folder",
  EACCES: "permission is denied",
};

const SYNTAX: Record<string, string> = {
  InvalidSymbol: 'this is not a JSON value. Names and strings go in straight double quotes (")',
  InvalidNumberFormat: "not a valid number",
  PropertyNameExpected: "expected a name in double quotes",
  ValueExpected: "expected a value",
  ColonExpected: "expected a colon",
  CommaExpected: "expected a comma before this",
  CloseBraceExpected: "expected a closing }",
  CloseBracketExpected: "expected a closing ]",
  EndOfFileExpected: "there is more text after the end of the JSON",
  UnexpectedEndOfComment: "this comment is not closed",
  UnexpectedEndOfString: "this string is not closed",
  UnexpectedEndOfNumber: "not a valid number",
  InvalidUnicode: "a bad escape in this string. Write each backslash of a Windows path twice, or use /",
  InvalidEscapeCharacter: "a bad escape in this string. Write each backslash of a Windows path twice, or use /",
  InvalidCharacter: "this string holds a raw tab or line break. Write \\t or \\n",
};

export function readBytes(file: string): Buffer {
  try {
    return readFileSync(file);
  } catch (cause) {
    const code = systemCodeOf(cause) ?? "an unknown error";
    throw new ConfigError(`Cannot read ${file}: ${UNREADABLE[code] ?? code}`, { cause });
  }
}

/** A JSON file that may hold comments and trailing commas, and that knows where each of its values stands. */
export class JsonDocument {
  readonly value: unknown;
  /** What was read in a way that its author may not have meant. */
  readonly warnings: string[] = [];
  readonly #text: string;
  readonly #root: Node;

  constructor(
    readonly file: string,
    bytes: Uint8Array = readBytes(file),
  ) {
    const unicode = decodeText(bytes);
    if (unicode === undefined) this.warnings.push(`${file} is not UTF-8 or UTF-16, so it was read as Windows-1252`);
    // Streaming keeps Node from taking its Latin-1 shortcut, which loses the euro sign and curly quotes.
    const text = unicode ?? new TextDecoder("windows-1252").decode(bytes, { stream: true });
    // Text that is copied from a web page brings these spaces with it. Inside a string they are data.
    this.#text = text.replace(/"[^"\\\r\n]*(?:\\.[^"\\\r\n]*)*"|[\u00A0\u200B\uFEFF]/g, (found) =>
      found[0] === '"' ? found : " ",
    );
    if (this.#text.trim() === "") throw new ConfigError(`${file} is empty`);
    const fence = /^\s*```/.exec(this.#text)?.[0];
    if (fence) throw new ConfigError(`${this.#placeAt(fence.length - 3)}: remove the Markdown fence around the JSON`);

    this.#checkDepth();

    const errors: ParseError[] = [];
    const root = parseTree(this.#text, errors, { allowTrailingComma: true });
    const [error] = errors;
    if (error || !root) {
      const cause = error && SYNTAX[printParseErrorCode(error.error)];
      throw new ConfigError(`${this.#placeAt(error?.offset ?? 0)}: ${cause ?? "this is not JSON"}`);
    }
    this.#root = root;
    this.value = getNodeValue(root);
    this.#findRepeats(root);
  }

  /** The value for a script, in which an integer that a number would round is a string. */
  get exactValue(): unknown {
    return withExactIntegers(this.#text, this.value);
  }

  /** `file:line:column: path: text`, at the value or at the nearest one that holds it. */
  describe(path: Path, text: string): string {
    let node: Node | undefined;
    for (let length = path.length; !node; length--) node = findNodeAtLocation(this.#root, path.slice(0, length));
    const { offset } = node.parent?.type === "property" ? node.parent : node;
    return [this.#placeAt(offset), spell(path), text].filter(Boolean).join(": ");
  }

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

  #placeAt(offset: number): string {
    const lines = this.#text.slice(0, offset).split(/\r\n?|\n/);
    return `${this.file}:${lines.length}:${(lines.at(-1)?.length ?? 0) + 1}`;
  }

  #checkDepth(): void {
    const scanner = createScanner(this.#text, true);
    for (let depth = 0; scanner.getPosition() < this.#text.length;) {
      scanner.scan();
      const first = this.#text[scanner.getTokenOffset()];
      if (first === "]" || first === "}") depth--;
      if ((first === "[" || first === "{") && ++depth > MAX_DEPTH)
        throw new ConfigError(
          `${this.#placeAt(scanner.getTokenOffset())}: this is nested more than ${MAX_DEPTH} levels deep`,
        );
    }
  }

  #findRepeats({ type, children = [] }: Node): void {
    const seen = new Set<unknown>();
    for (const child of children) {
      const key: unknown = type === "object" ? child.children?.[0]?.value : undefined;
      if (key !== undefined && seen.size === seen.add(key).size) {
        this.warnings.push(`${this.#placeAt(child.offset)}: ${JSON.stringify(key)} appears twice; the last one counts`);
      }
      this.#findRepeats(child);
    }
  }
}

export function spell(path: Path): string {
  const step = (key: string | number): string =>
    typeof key === "string" && /^[\w$-]+$/.test(key) ? `.${key}` : `[${JSON.stringify(key)}]`;
  return path.map(step).join("").replace(/^\./, "");
}
