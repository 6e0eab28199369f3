import type { z } from "codecall/host";
import { isRecord, mapTexts } from "../../values.js";
import { Locator, startsWith, valueAt, type ConfigDocument, type Path } from "../document.js";
import type { Withheld } from "../entry.js";
import { patternsAfter, type Action, type ToolRule } from "./tool-rules.js";

/** The fields in which variables work. */
const EXPANDED = "command args env envFile cwd working_dir url serverUrl httpUrl headers oauth".split(" ");

/** One server on its way from a client's spelling to the gateway's. A mistake is still named where its author wrote it. */
export class Draft extends Locator {
  readonly file: string;
  readonly fields: Record<string, unknown>;
  /** What the client does with each tool. The first match wins. */
  readonly rules: ToolRule[] = [];
  readonly warnings: string[] = [];
  /** Protections that the client gives this server, and the gateway cannot. */
  readonly lost: string[] = [];
  withheld: Withheld | undefined;
  /** Why it would not mean the same in another file. */
  tied: string | undefined;
  readonly #origins: [own: Path, written: Path][] = [];

  constructor(
    readonly name: string,
    private readonly document: ConfigDocument,
    readonly path: Path,
    /** The folder of the project that it belongs to, if it belongs to one. */
    readonly project: string | undefined,
  ) {
    super();
    this.file = document.file;
    const entry = document.at(path);
    this.fields = isRecord(entry) ? copy(entry) : {};
  }

  describe(path: Path, text: string): string {
    return this.document.describe(this.written(path), text);
  }

  /** Where the file has what is now at `path`. */
  written(path: Path): Path {
    if (!startsWith(path, this.path)) return path;
    const inside = this.#origins.reduceRight(
      (at, [own, written]) => (startsWith(at, own) ? [...written, ...at.slice(own.length)] : at),
      path.slice(this.path.length),
    );
    return [...this.path, ...inside];
  }

  peek<Schema extends z.ZodType>(schema: Schema, ...field: string[]): z.output<Schema> | undefined {
    const value = valueAt(this.fields, field);
    return value == null ? undefined : this.parse(schema, value, [...this.path, ...field]);
  }

  /** Reads a field, and removes it. */
  take<Schema extends z.ZodType>(schema: Schema, ...field: string[]): z.output<Schema> | undefined {
    const value = this.peek(schema, ...field);
    this.drop(...field);
    return value;
  }

  drop(...field: string[]): void {
    const holder = valueAt(this.fields, field.slice(0, -1));
    if (isRecord(holder)) delete holder[field.at(-1) ?? ""];
  }

  /** Undefined sets nothing. `from` is the field that it was made of. */
  set(field: string | string[], value: unknown, from: string | string[]): void {
    if (value === undefined) return;
    const keys = [field].flat();
    let holder = this.fields;
    for (const [index, key] of keys.slice(0, -1).entries()) {
      const inner = holder[key];
      if (inner != null && !isRecord(inner))
        throw this.error([...this.path, ...keys.slice(0, index + 1)], "expected an object");
      holder = isRecord(inner) ? inner : (holder[key] = {});
    }
    holder[keys.at(-1) ?? ""] = value;
    this.#origins.push([keys, [from].flat()]);
  }

  move(from: string | string[], to: string | string[]): void {
    const value = valueAt(this.fields, [from].flat());
    this.drop(...[from].flat());
    this.set(to, value ?? undefined, from);
  }

  /** Moves the fields of a nested object up into the entry. */
  lift(field: string): void {
    const inner = this.fields[field];
    if (!isRecord(inner)) return;
    delete this.fields[field];
    for (const [key, value] of Object.entries(inner)) this.set(key, value, [field, key]);
  }

  /** Rewrites each text in which the gateway expands variables. */
  rewrite(change: (text: string, field: string) => string): void {
    for (const field of EXPANDED)
      if (field in this.fields) this.fields[field] = mapTexts(this.fields[field], (text) => change(text, field));
  }

  switchOff(by: Locator, path: Path): void {
    this.withheld = { kind: "disabled", reason: by.describe(path, "this switches it off") };
  }

  skip(reason: string): void {
    this.withheld ??= { kind: "skipped", reason };
  }

  rule(action: Action, ...tools: string[]): void {
    this.rules.push(...tools.map((tool) => ({ tool, action })));
  }

  /** For patterns over the client's names of all tools, among which this server's begin with `prefix`. */
  ruleByPrefix(action: Action, patterns: readonly string[] | undefined, prefix: string): void {
    this.rule(action, ...(patterns ?? []).flatMap((pattern) => patternsAfter(prefix, pattern)));
  }
}

function copy(entry: Record<string, unknown>): Record<string, unknown> {
  // An object stays an object.
  return mapTexts(entry, (text) => text) as Record<string, unknown>;
}
