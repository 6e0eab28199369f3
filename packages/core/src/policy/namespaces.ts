import { isIdentifier, isOfferedNamespace, type Dialect } from "#agentscript";
import type { Tool } from "../model/tool.js";
import type { Access } from "./access.js";

/** The table from `mail.send(...)` in a script to a tool, built from the tools that one caller sees. */
export class Namespaces {
  readonly #prefixes: ReadonlyMap<string, string>;
  readonly #methods = new Map<string, ReadonlyMap<string, Tool>>();

  constructor(
    private readonly access: Access,
    private readonly dialect: Dialect,
  ) {
    const seen = [...access.byPrefix].filter(([, tools]) =>
      tools.some((tool) => this.#spell(methodOf(tool)) !== undefined && access.sees(tool)),
    );
    const claimed = this.#claim(seen.map(([prefix]) => [prefix, prefix]));
    this.#prefixes = new Map([...claimed].filter(([name]) => isOfferedNamespace(name, dialect)));
  }

  get names(): string[] {
    return [...this.#prefixes.keys()];
  }

  methods(namespace: string): ReadonlyMap<string, Tool> {
    let methods = this.#methods.get(namespace);
    if (!methods) {
      methods = this.#claim(this.#toolsOf(namespace).map((tool) => [methodOf(tool), tool]));
      this.#methods.set(namespace, methods);
    }
    return methods;
  }

  /** The tool that `namespace[method]` calls. Beside its spelling, a method has its own name, as in `s["say-hello"]`. */
  find(namespace: string, method: string): Tool | undefined {
    const methods = this.methods(namespace);
    const spelt = methods.get(method);
    if (spelt || this.dialect === "agentscript") return spelt;
    return this.#toolsOf(namespace).find((tool) => methodOf(tool) === method);
  }

  /** For the realm: each method and its tool's name. A method that is no identifier is `hidden` from a listing of keys. */
  bindings(namespace: string): [method: string, tool: string, hidden?: true][] {
    const { access } = this;
    const spelt = [...this.methods(namespace)].map(([method, tool]): [string, string] => [method, access.nameOf(tool)]);
    const own =
      this.dialect === "agentscript" ? [] : this.#toolsOf(namespace).filter((tool) => !isIdentifier(methodOf(tool)));
    return [
      ...spelt,
      ...own.toReversed().map((tool): [string, string, true] => [methodOf(tool), access.nameOf(tool), true]),
    ];
  }

  #toolsOf(namespace: string): Tool[] {
    return (this.access.byPrefix.get(this.#prefixes.get(namespace) ?? "") ?? []).filter(this.access.sees);
  }

  /** Undefined when only `callTool` reaches the tool, as when another tool has claimed its spelling. */
  pathOf(tool: Tool): [namespace: string, method: string] | undefined {
    const namespace = this.#spell(tool.name.split(".", 1)[0] ?? "");
    const method = this.#spell(methodOf(tool));
    return namespace && method && this.methods(namespace).get(method) === tool ? [namespace, method] : undefined;
  }

  /** A name that needs no change outranks an alias, and after that the first to ask keeps a spelling. */
  #claim<Value>(entries: readonly (readonly [string, Value])[]): Map<string, Value> {
    const claimed = new Map<string, Value>();
    for (const [name, value] of [...entries.filter(([name]) => isIdentifier(name)), ...entries]) {
      const spelling = this.#spell(name);
      if (spelling !== undefined && !claimed.has(spelling)) claimed.set(spelling, value);
    }
    return claimed;
  }

  #spell(name: string): string | undefined {
    return spellInScript(name, this.dialect);
  }
}

/** The identifier that stands for a name in a script, if one does. */
export function spellInScript(name: string, dialect: Dialect): string | undefined {
  if (isIdentifier(name)) return name;
  if (dialect === "agentscript" || !/[a-z\d]/i.test(name)) return undefined;
  return name.replace(/[^\w$]/g, "_").replace(/^\d/, "_$&");
}

/** The name without its namespace. One that has none is given whole. */
export function methodOf(tool: Tool): string {
  return tool.name.slice(tool.name.indexOf(".") + 1);
}
