// An excerpt of a JSON Schema is itself a JSON Schema. Its references resolve within it, it accepts every value that the
// original accepts, and each place where it says less is marked and comes with the path at which to read on.
import { isRecord } from "../json.js";
import { pageOf, pathTo, stepsOf, type Cut } from "./page.js";
import { referenceOf, References } from "./references.js";
import { declaredTypes, own, requiredOf, typeOf, type Schema } from "./schema.js";
import { fairShare, sizeUpTo } from "./size.js";

export const CUT_MARK = "[cut]";

/** Both are under what a declaration prints, which would otherwise cut without saying where to read on. */
const MAX_DEPTH = 30;
const MAX_TEXT_CHARS = 7_000;
/** With less than this, a schema is given as its type alone. */
const MIN_OPEN_CHARS = 120;
/** Members that would each get less than this come a page at a time. */
const MIN_MEMBER_CHARS = 400;
const MAX_ENUM_SAMPLE_CHARS = 1_000;

const SINGLES = new Set(["items", "additionalItems", "additionalProperties"]);
const LISTS = new Set(["anyOf", "oneOf", "allOf", "prefixItems", "items"]);
const DEFINITIONS = new Set(["$defs", "definitions"]);
/** An excerpt has definitions and references of its own. */
const ADDRESSING = /^(\$(id|defs|anchor|ref|(dynamic|recursive)(Anchor|Ref))|id|definitions)$/;
const HOLDS_ADDRESS = /"\$(id|ref|dynamicRef|recursiveRef)":"/;
const DATA = new Set(["const", "default", "example", "examples"]);
/** A keyword that is about whatever the first does not cover would, without all of the first, cover too much. */
const LEFTOVERS: Readonly<Record<string, readonly string[]>> = {
  properties: ["additionalProperties"],
  patternProperties: ["additionalProperties"],
  prefixItems: ["items"],
  items: ["additionalItems"],
};

/** What a step of a path leads to. */
type Kind = "schema" | "members" | "definitions" | "data";

export type Excerpt = { readonly cuts: Cut[] } & ({ readonly schema: Schema } | { readonly value: unknown });

/** Takes excerpts of one schema, whose own path is `base`. */
export class SchemaExcerpts {
  readonly #references: References;

  constructor(
    private readonly root: Schema,
    private readonly base: string,
  ) {
    this.#references = new References(root);
  }

  /** Whether what it uses is within `maxChars` of JSON, and a declaration would leave none of that out. */
  isDeclarable(maxChars: number): boolean {
    const isPlain = (value: unknown, depth: number): boolean => {
      if (typeof value === "string") return value.length <= MAX_TEXT_CHARS;
      if (typeof value !== "object" || value === null) return true;
      return depth < MAX_DEPTH && Object.values(value).every((inner) => isPlain(inner, depth + 1));
    };
    return (
      (sizeUpTo(this.root, maxChars) <= maxChars && isPlain(this.root, 0)) || this.whole(maxChars).cuts.length === 0
    );
  }

  /** All of it, in roughly `maxChars` of JSON. */
  whole(maxChars: number): { schema: Schema; cuts: Cut[] } {
    return this.#writer().write(this.root, this.base, maxChars, 0);
  }

  /** What is at these steps from the root, if anything. The step `$ref` follows a reference. */
  part(steps: readonly string[], offset: number, maxChars: number): Excerpt | undefined {
    let value: unknown = this.root;
    let holder = this.root;
    let kind = "schema" as Kind;
    for (const step of steps) {
      if (kind !== "schema" || !isRecord(value)) {
        value = own(value, step);
        kind = kind === "members" || kind === "definitions" ? "schema" : "data";
        continue;
      }
      holder = value;
      value = step === "$ref" ? this.#references.target(holder) : own(holder, step);
      if (hasMembers(step, value)) kind = "members";
      else if (DEFINITIONS.has(step)) kind = "definitions";
      else if (step !== "$ref" && !SINGLES.has(step)) kind = "data";
    }
    if (value === undefined) return undefined;
    const pathOf = (some: readonly string[]): string => some.reduce(pathTo, this.base);
    if (kind === "schema" && isRecord(value)) return this.#writer().write(value, pathOf(steps), maxChars, 0);
    if (kind !== "members") return pageOf(value, pathOf(steps), offset, maxChars);
    const keyword = steps.at(-1) as string;
    const members = { [keyword]: value, ...(keyword === "properties" && { required: holder.required }) };
    return this.#writer().write(members, pathOf(steps.slice(0, -1)), maxChars, offset);
  }

  #writer(): ExcerptWriter {
    return new ExcerptWriter(this.root, this.base, this.#references);
  }
}

class ExcerptWriter {
  readonly #cuts: Cut[] = [];
  readonly #written: Schema[] = [];
  /** The copies that are still to get their `$ref`, by its target. */
  readonly #referrers = new Map<unknown, { path: string; name: string; copies: Schema[] }>();

  constructor(
    private readonly root: Schema,
    private readonly base: string,
    private readonly references: References,
  ) {}

  write(schema: Schema, path: string, maxChars: number, offset: number): { schema: Schema; cuts: Cut[] } {
    const copy = this.#open(schema, path, maxChars, 0, offset);
    const definitions = this.#define(schema, maxChars - sizeUpTo(copy, maxChars));
    if (this.#cuts.length > 0) this.#written.forEach(loosen);
    if (definitions.size > 0) copy.$defs = Object.fromEntries(definitions);
    return { schema: copy, cuts: this.#cuts };
  }

  /** Nearest first, since the table grows while it is read. */
  #define(top: Schema, maxChars: number): Map<string, unknown> {
    const definitions = new Map<string, unknown>();
    const addresses = new Map<unknown, string>([[top, "#"]]);
    let left = maxChars;
    let waiting = 0;
    for (const [target, { path, name }] of this.#referrers) {
      const others = this.#referrers.size - ++waiting;
      if (target === top) continue;
      const share = Math.min(left, Math.max(left / (others + 1), 3 * MIN_MEMBER_CHARS));
      if (share < MIN_OPEN_CHARS) {
        this.#cuts.push({ path });
        continue;
      }
      let key = name;
      for (let count = 2; definitions.has(key); count++) key = `${name}${count}`;
      const copy = this.#copy(target, path, share, 1);
      definitions.set(key, copy);
      addresses.set(target, `#/$defs/${key}`);
      left -= sizeUpTo(copy, maxChars) + key.length;
    }
    for (const [target, { copies }] of this.#referrers) {
      const $ref = addresses.get(target);
      for (const copy of copies) Object.assign(copy, $ref ? { $ref } : { description: marked(copy.description) });
    }
    return definitions;
  }

  #copy(schema: unknown, path: string, maxChars: number, depth: number): unknown {
    if (typeof schema === "boolean") return schema;
    const opens = depth < MAX_DEPTH && (maxChars >= MIN_OPEN_CHARS || sizeUpTo(schema, maxChars) <= maxChars);
    if (isRecord(schema) && opens) return this.#open(schema, path, maxChars, depth, 0);
    this.#cuts.push({ path });
    const types = isRecord(schema) ? declaredTypes(schema) : undefined;
    return { ...(types && { type: types.length === 1 ? types[0] : types }), description: CUT_MARK };
  }

  #open(schema: Schema, path: string, maxChars: number, depth: number, offset: number): Schema {
    const keywords = Object.keys(schema).filter((key) => !ADDRESSING.test(key) && schema[key] !== undefined);
    const sizes = keywords.map((keyword) => sizeUpTo(schema[keyword], maxChars));
    const share = Math.max(fairShare(sizes, maxChars), MIN_OPEN_CHARS / 2);
    const kept = new Map<string, unknown>();
    const incomplete: string[] = [];
    let note = "";
    for (const [index, keyword] of keywords.entries()) {
      const [value, at] = [schema[keyword], pathTo(path, keyword)];
      const fits = (sizes[index] as number) <= share;
      if (hasMembers(keyword, value)) {
        const { members, isWhole } = this.#members(schema, keyword, at, share, depth, offset);
        kept.set(keyword, members);
        if (!isWhole) incomplete.push(keyword);
      } else if (SINGLES.has(keyword)) kept.set(keyword, this.#copy(value, at, share, depth + 1));
      else if (keyword === "description" && typeof value === "string") {
        const { value: text, cuts } = pageOf(value, at, 0, Math.min(share, MAX_TEXT_CHARS));
        kept.set(keyword, text);
        this.#cuts.push(...cuts);
        if (cuts.length > 0) incomplete.push(keyword);
      } else if (fits && (DATA.has(keyword) || !HOLDS_ADDRESS.test(JSON.stringify(value)))) kept.set(keyword, value);
      else if (keyword === "enum" && Array.isArray(value)) {
        // Some of the values as an `enum` would say that the others are wrong.
        const { value: some } = pageOf(value, at, 0, Math.min(share / 2, MAX_ENUM_SAMPLE_CHARS));
        note = `One of ${value.length} values, starting with ${JSON.stringify(some)}`;
        const types = [...new Set(value.map(typeOf))];
        if (schema.type === undefined) kept.set("type", types.length === 1 ? types[0] : types);
        this.#cuts.push({ path: at, offset: some.length });
        incomplete.push(keyword);
      } else {
        this.#cuts.push({ path: at });
        incomplete.push(keyword);
      }
    }
    const properties = kept.get("properties");
    if (isRecord(properties) && (offset > 0 || incomplete.includes("properties") || incomplete.includes("required"))) {
      // A declaration would show each of the other required names as a field of no type.
      const required = requiredOf(schema).filter((name) => Object.hasOwn(properties, name));
      if (schema.required) kept.set("required", required);
    }
    for (const keyword of incomplete)
      for (const other of (own(LEFTOVERS, keyword) ?? []) as string[]) kept.delete(other);
    const copy: Schema = Object.fromEntries(kept);
    if (incomplete.length > 0) copy.description = marked(copy.description, note);
    this.#refer(schema, path, copy);
    this.#written.push(copy);
    return copy;
  }

  /** The properties of an object, the required ones first, or the branches of a list. */
  #members(
    schema: Schema,
    keyword: string,
    path: string,
    maxChars: number,
    depth: number,
    offset: number,
  ): { members: unknown; isWhole: boolean } {
    const all = schema[keyword] as Schema | unknown[];
    const required = new Set(Array.isArray(all) ? [] : requiredOf(schema));
    const given = Object.keys(all);
    const keys = [...given.filter((key) => required.has(key)), ...given.filter((key) => !required.has(key))];
    const sizes = new Map<string, number>();
    let left = maxChars;
    for (const key of keys.slice(offset, offset + maxChars)) {
      const size = sizeUpTo(own(all, key), maxChars) + key.length + 4;
      left -= Math.min(size, MIN_MEMBER_CHARS);
      if (left < 0 && sizes.size > 0) break;
      sizes.set(key, size);
    }
    const share = fairShare([...sizes.values()], maxChars);
    const copies = given
      .filter((key) => sizes.has(key))
      .map((key) => [key, this.#copy(own(all, key), pathTo(path, key), share - key.length, depth + 1)] as const);
    const isWhole = offset + sizes.size >= keys.length;
    if (!isWhole) this.#cuts.push({ path, offset: offset + sizes.size });
    if (!Array.isArray(all)) return { members: Object.fromEntries(copies), isWhole };
    const others =
      (!isWhole && /^(any|one)Of$/.test(keyword)) || copies.length === 0 ? [{ description: CUT_MARK }] : [];
    return { members: [...copies.map(([, copy]) => copy), ...others], isWhole };
  }

  #refer(schema: Schema, path: string, copy: Schema): void {
    const reference = referenceOf(schema);
    if (reference === undefined) return;
    const target = this.references.target(schema);
    if (target === undefined) {
      copy.description = [copy.description, `unresolved ${reference.slice(0, 100)}`].filter(Boolean).join(" ");
      return;
    }
    const steps = stepsOf(reference);
    const isDirect = DEFINITIONS.has(steps[0] ?? "") && steps.reduce<unknown>(own, this.root) === target;
    const referrers = this.#referrers.get(target) ?? {
      path: isDirect ? steps.reduce(pathTo, this.base) : pathTo(path, "$ref"),
      name: (steps.at(-1) ?? "").replace(/\W/g, "").slice(0, 40) || "Part",
      copies: [],
    };
    referrers.copies.push(copy);
    this.#referrers.set(target, referrers);
  }
}

function hasMembers(keyword: string, value: unknown): boolean {
  return keyword === "properties" ? isRecord(value) : LISTS.has(keyword) && Array.isArray(value) && value.length > 0;
}

function marked(description: unknown, note = ""): string {
  return [typeof description === "string" && description, note, CUT_MARK].filter(Boolean).join(" ");
}

/** Branches that say less may overlap, and parts that say less evaluate less. */
function loosen(schema: Schema): void {
  const { oneOf, anyOf, allOf = [] } = schema;
  if (oneOf) Object.assign(schema, anyOf ? { allOf: [allOf, { anyOf: oneOf }].flat() } : { anyOf: oneOf });
  for (const keyword of ["oneOf", "unevaluatedProperties", "unevaluatedItems"]) delete schema[keyword];
}
