import {
  Pair,
  Scalar,
  YAMLMap,
  isAlias,
  isScalar,
  parseAllDocuments,
  stringify as write,
  visit,
  type Document,
  type Node,
  type YAMLSeq,
} from "yaml";
import { exactInteger, positionIn, requireOptions, requireText } from "./parsing.js";

const STANDARD_TAG = /^(!|tag:yaml\.org,2002:(str|int|float|bool|null|map|seq|binary|timestamp|set|omap|pairs|merge))$/;

export const YAML = { parse, parseAll, stringify };

function parse(text: unknown): unknown {
  const values = read(text, "YAML.parse");
  if (values.length <= 1) return values[0] ?? null;
  throw new SyntaxError(
    `YAML.parse: the text holds ${values.length} documents. YAML.parseAll(text) gives them as an array`,
  );
}

function parseAll(text: unknown): unknown[] {
  return read(text, "YAML.parseAll");
}

function read(input: unknown, caller: string): unknown[] {
  const text = requireText(input, caller);
  const fail = (problem: string, offset: number): never => {
    throw new SyntaxError(`${caller}: ${problem} at ${positionIn(text, offset)}`);
  };
  // The library's own check of keys is quadratic, and lets `1` overwrite `"1"`.
  const options = {
    intAsBigInt: true,
    merge: true,
    uniqueKeys: false,
    prettyErrors: false,
    logLevel: "error",
  } as const;
  const documents = parseAllDocuments(text, options);
  for (const {
    errors: [error],
  } of "empty" in documents ? [documents] : documents) {
    if (error) fail(error.message, error.pos[0]);
  }
  return [...documents]
    .filter((document) => !isBlank(document))
    .map((document) => {
      keepWhole(document, fail);
      // An alias shares its value, and the script's budgets bound whatever walks it.
      return document.toJS({ maxAliasCount: -1 });
    });
}

/** What a stray `---` leaves. */
function isBlank({ contents }: Document): boolean {
  return isScalar(contents) && contents.value === null && contents.source === "" && !contents.tag;
}

/** Guards what conversion would drop: a long integer's digits, a repeated key's first value, an application's tag. */
function keepWhole(document: Document, fail: (problem: string, offset: number) => never): void {
  visit(document, {
    Value(_, node) {
      if (node.tag && !STANDARD_TAG.test(node.tag)) return underItsTag(node);
      if (isScalar(node) && typeof node.value === "bigint") node.value = exactInteger(node.value);
      if (!(node instanceof YAMLMap)) return undefined;
      const names = new Set<string>();
      for (const { key } of node.items) {
        const scalar = isAlias(key) ? key.resolve(document) : key;
        // A merge key's value is a symbol.
        if (!isScalar(scalar) || typeof scalar.value === "symbol") continue;
        const name = `${scalar.value ?? ""}`;
        if (names.has(name)) fail(`the key "${name}" is repeated`, (key as Node).range?.[0] ?? 0);
        names.add(name);
      }
      return undefined;
    },
  });
}

/** `!Ref name` becomes `{ "!Ref": "name" }`. */
function underItsTag(node: Scalar | YAMLMap | YAMLSeq): YAMLMap {
  const wrapper = new YAMLMap();
  wrapper.items.push(new Pair(new Scalar(node.tag?.replace("tag:yaml.org,2002:", "!!")), node));
  wrapper.anchor = node.anchor;
  node.tag = node.anchor = undefined;
  return wrapper;
}

function stringify(value: unknown, options: { indent?: number; lineWidth?: number } = {}): string {
  requireOptions(options, ["indent", "lineWidth"], "YAML.stringify");
  // Many readers still follow YAML 1.1, where a bare `no` is false.
  const settings = { compat: "yaml-1.1", aliasDuplicateObjects: false, lineWidth: 0, ...options };
  const text = write(value, settings);
  // Unquoted at the very start, a key's byte order mark would be read as the file's.
  return text?.startsWith("\ufeff")
    ? write(value, { ...settings, defaultStringType: "QUOTE_DOUBLE", defaultKeyType: null })
    : text;
}
