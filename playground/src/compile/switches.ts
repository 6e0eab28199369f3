// The Mode and Preset switches read and edit the app's source, so the source alone says what runs.
import type { SyntaxNode } from "@lezer/common";
import { parser } from "@lezer/javascript";
import type { CodeCallMode, CodeCallVmPreset } from "codecall";

export interface Switch {
  readonly label: string;
  /** Where the option is, within the argument of `CodeCallPlugin.init`. */
  readonly path: readonly string[];
  readonly fallback: string;
  /** Each value, with what it means. */
  readonly values: Readonly<Record<string, string>>;
}

export const MODE: Switch = {
  label: "Mode",
  path: ["mode"],
  fallback: "codecall_only",
  values: {
    codecall_only: "Tools are hidden behind CodeCall unless they ask to be listed.",
    codecall_opt_in: "Tools stay listed, and CodeCall uses only those that opt in.",
    metadata_driven: "Tools stay listed and usable unless they opt out.",
  } satisfies Record<CodeCallMode, string>,
};

export const PRESET: Switch = {
  label: "Preset",
  path: ["vm", "preset"],
  fallback: "secure",
  values: {
    full: "Ordinary JavaScript, with diagnostics and runs that can be resumed.",
    metered: "Ordinary JavaScript, on a small budget of calls and time.",
    locked_down: "A subset of JavaScript, with the tightest limits.",
    secure: "A subset of JavaScript. Suspicious sequences of calls are stopped.",
    balanced: "As secure, with counted loops and higher limits.",
    experimental: "As balanced, with the highest limits.",
  } satisfies Record<CodeCallVmPreset, string>,
};

interface Place {
  /** Undefined when the option is not written out. */
  readonly value: string | undefined;
  write(value: string): string;
}

const typescript = parser.configure({ dialect: "ts" });

/** Undefined when the source computes the option, so that no switch can tell or set it. */
export function readSwitch(source: string, { path, fallback }: Switch): string | undefined {
  const place = locate(source, path);
  return place && (place.value ?? fallback);
}

export function writeSwitch(source: string, { path }: Switch, value: string): string {
  return locate(source, path)?.write(value) ?? source;
}

function locate(source: string, path: readonly string[]): Place | undefined {
  const text = (node: SyntaxNode | null): string => (node ? source.slice(node.from, node.to) : "");
  const splice = (from: number, to: number, insert: string): string =>
    source.slice(0, from) + insert + source.slice(to);

  const within = (node: SyntaxNode, [key, ...rest]: readonly string[]): Place | undefined => {
    if (key === undefined) {
      if (node.name !== "String") return undefined;
      return { value: text(node).slice(1, -1), write: (value) => splice(node.from, node.to, literal([], value)) };
    }
    if (node.name !== "ObjectExpression") return undefined;
    for (const property of node.getChildren("Property").toReversed()) {
      if (property.getChild("Spread") || property.getChild("[")) return undefined;
      const name = text(property.firstChild).replace(/["']/g, "");
      if (name === "useFactory") return undefined;
      if (name !== key) continue;
      return property.getChild(":") && property.lastChild ? within(property.lastChild, rest) : undefined;
    }
    const at = node.from + 1;
    return { value: undefined, write: (value) => splice(at, at, ` ${key}: ${literal(rest, value)},`) };
  };

  for (const cursor = typescript.parse(source).cursor(); cursor.next();) {
    const { node } = cursor;
    if (node.name !== "ArgList" || text(node.prevSibling).replace(/\s/g, "") !== "CodeCallPlugin.init") continue;
    let options = node.firstChild?.nextSibling;
    while (options?.name.endsWith("Comment")) options = options.nextSibling;
    if (!options) return undefined;
    if (options.name !== ")") return within(options, path);
    const at = options.from;
    return { value: undefined, write: (value) => splice(at, at, literal(path, value)) };
  }
  return undefined;
}

function literal(path: readonly string[], value: string): string {
  return path.reduceRight((inner, key) => `{ ${key}: ${inner} }`, JSON.stringify(value));
}
