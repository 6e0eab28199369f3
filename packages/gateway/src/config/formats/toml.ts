import { createRequire } from "node:module";
import { isRecord } from "../../values.js";
import { ConfigDocument, ConfigError, startsWith, type Path } from "../document.js";

// A config is read synchronously, and few are in this format.
const toml = (): typeof import("smol-toml") => createRequire(import.meta.url)("smol-toml");

const KEY = /^[ \t]*(?:"(?:[^"\\]|\\.)*"|'[^']*'|[^"'=])+=/;

/** A table's header, or a key with its value. It takes whole lines, with the comment at the end of the last. */
export interface Statement {
  readonly isHeader: boolean;
  readonly path: readonly string[];
  readonly start: number;
  readonly end: number;
}

export class TomlDocument extends ConfigDocument {
  readonly value: unknown;
  #statements: Statement[] | undefined;

  constructor(file: string, bytes: Uint8Array) {
    super(file, bytes);
    try {
      this.value = parse(this.text);
    } catch (error) {
      if (!(error instanceof toml().TomlError)) throw error;
      // The rest of its message quotes the file, which may hold secrets.
      const cause = error.message.split("\n", 1)[0]?.replace(/^Invalid TOML document: /, "") ?? "";
      const advice = /escape/.test(cause) ? ". Put a Windows path in single quotes" : "";
      throw new ConfigError(`${file}:${error.line}:${error.column}: ${cause}${advice}`);
    }
  }

  /** The parser gives no positions. A statement ends at the first line break up to which it parses by itself. */
  get statements(): readonly Statement[] {
    if (this.#statements) return this.#statements;
    const found: Statement[] = [];
    let table: string[] = [];
    let start = 0;
    for (const { 0: line, index } of this.text.matchAll(/[^\n]*\n|[^\n]+/g)) {
      const end = index + line.length;
      const source = this.text.slice(start, end);
      const parsed = start === index || /[\]}]|"""|'''/.test(line) ? tryParse(source) : undefined;
      if (parsed === undefined) continue;
      const isHeader = /^\s*\[/.test(source);
      if (isHeader) table = keysOf(parsed);
      const keys = isHeader || Object.keys(parsed).length === 0 ? [] : keysOf(parse(`${KEY.exec(source)?.[0]}0`));
      if (isHeader || keys.length > 0) found.push({ isHeader, path: [...table, ...keys], start, end });
      start = end;
    }
    return (this.#statements = found);
  }

  protected offsetOf(path: Path): number | undefined {
    return this.statements.find((statement) => startsWith(statement.path, path))?.start;
  }
}

function parse(text: string): Record<string, unknown> {
  return toml().parse(text, { integersAsBigInt: "asNeeded" });
}

function tryParse(text: string): Record<string, unknown> | undefined {
  try {
    return parse(text);
  } catch {
    return undefined; // The statement goes on in the next line.
  }
}

function keysOf(value: unknown): string[] {
  const [entry] = isRecord(value) ? Object.entries(value) : [];
  return entry ? [entry[0], ...keysOf(entry[1])] : [];
}
