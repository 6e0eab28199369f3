import type { AnyNode, CallExpression, Identifier } from "acorn";
import { type FunctionNode, isFunction, isLoop, memberName } from "../nodes.js";
import type { Script } from "../script.js";
import type { Exports } from "./exports.js";
import { NAMELESS_WRAPPER } from "./read.js";

/** Names that say "start here", the plainest first. */
const ENTRY_NAMES = [NAMELESS_WRAPPER, "main", "run", "execute", "handler", "script"];

/** A function declared at the top level. */
interface Declared {
  readonly name: string;
  readonly node: FunctionNode;
  /** Where the script refers to it, other than from inside it or to export it. */
  readonly uses: readonly Identifier[];
}

/** A top-level statement that starts a function of the script's own, such as `main().catch(report);`. */
interface Launch {
  /** The whole promise chain, without a leading `void` or `await`. */
  readonly chain: AnyNode;
  readonly call: CallExpression;
}

const within = (inner: AnyNode, outer: AnyNode): boolean => outer.start <= inner.start && inner.end <= outer.end;
const required = ({ params }: FunctionNode): AnyNode[] =>
  params.filter(({ type }) => type !== "AssignmentPattern" && type !== "RestElement");

/** Finds the function, if any, that stands for the whole script. */
export class Wrappers {
  readonly launches: readonly Launch[];
  readonly #script: Script;
  readonly #exports: Exports;
  readonly #namespaces: readonly string[];
  readonly #declared = new Map<string, Declared>();

  constructor(script: Script, exports: Exports, namespaces: readonly string[]) {
    this.#namespaces = namespaces;
    this.#script = script;
    this.#exports = exports;
    const exporting = new Set(exports.exported.map(({ value }) => value));
    const declare = (id: AnyNode | null | undefined, node: AnyNode | null | undefined): void => {
      if (id?.type !== "Identifier" || !node || !isFunction(node)) return;
      const uses = (script.variableOf(id)?.references ?? [])
        .map(({ identifier }) => identifier)
        .filter((use) => use !== id && !exporting.has(use) && !within(use, node));
      this.#declared.set(id.name, { name: id.name, node, uses });
    };
    for (const statement of script.tree.body) {
      const node = "declaration" in statement ? statement.declaration : statement;
      if (node?.type === "FunctionDeclaration") declare(node.id, node);
      if (node?.type === "VariableDeclaration") for (const { id, init } of node.declarations) declare(id, init);
    }
    for (const { name, value } of exports.exported) {
      if (isFunction(value)) this.#declared.set(name, { name, node: value, uses: [] });
    }
    this.launches = script.tree.body.flatMap((statement) => this.#asLaunch(statement) ?? []);
  }

  isOwnFunction(node: AnyNode): boolean {
    return isFunction(node) || this.#declaredAs(node) !== undefined;
  }

  /** The function that a final `async () => { ... }` or a final `main` leaves uncalled. */
  leftAsValue(expression: AnyNode): FunctionNode | undefined {
    if (isFunction(expression)) return expression;
    const declared = this.#declaredAs(expression);
    return declared?.uses.length === 1 ? declared.node : undefined;
  }

  /** The function to call in a script that only declares. An unused helper is never taken for it. */
  uncalled(): Declared | undefined {
    const idle = [...this.#declared.values()].filter(({ node, uses }) => uses.length === 0 && !node.generator);
    const { exported } = this.#exports;
    const byDefault = exported.find(({ key }) => key === "default");
    if (byDefault) return idle.find(({ name }) => name === byDefault.name);

    const localName = (key: string): string => exported.find((each) => each.key === key)?.name ?? key;
    const entryName = ENTRY_NAMES.map(localName).find((name) => this.#declared.has(name));
    const entry = idle.find(({ name }) => name === entryName);
    if (entry?.name === "main" || entry?.name === NAMELESS_WRAPPER) return entry;
    if (this.#worksAtTopLevel())
      return entry && !this.entryCall() && required(entry.node).length === 0 ? entry : undefined;
    if (entry) return entry;

    let candidates = idle.filter(({ node }) => required(node).every(({ type }) => type === "ObjectPattern"));
    const preferences = [
      ({ name }: Declared) => exported.some((each) => each.name === name),
      ({ node }: Declared) => node.async,
      ({ node }: Declared) => required(node).length === 0,
    ];
    for (const prefer of preferences) if (candidates.some(prefer)) candidates = candidates.filter(prefer);
    return candidates.length === 1 ? candidates[0] : undefined;
  }

  /** The one call of the wrapper, whose value is the script's when the script gives no other. */
  entryCall(): CallExpression | undefined {
    const mayRepeat = (node: AnyNode): boolean =>
      isLoop(node) || (isFunction(node) && !this.launches.some(({ call }) => call.callee === node));
    for (const name of ENTRY_NAMES) {
      const [use, ...others] = this.#declared.get(name)?.uses ?? [];
      const call = use && this.#script.parentOf(use);
      if (call?.type !== "CallExpression" || call.callee !== use || others.length > 0) continue;
      if (!this.#isUnder(call, mayRepeat)) return call;
    }
    const call = this.launches.at(-1)?.call;
    return call && (this.#declaredAs(call.callee)?.uses.length ?? 1) === 1 ? call : undefined;
  }

  #declaredAs(node: AnyNode): Declared | undefined {
    return node.type === "Identifier" ? this.#declared.get(node.name) : undefined;
  }

  #asLaunch(statement: AnyNode): Launch | undefined {
    if (statement.type !== "ExpressionStatement") return undefined;
    let chain: AnyNode = statement.expression;
    while (chain.type === "AwaitExpression" || (chain.type === "UnaryExpression" && chain.operator === "void")) {
      chain = chain.argument;
    }
    let call: AnyNode = chain;
    while (call.type === "CallExpression" && call.callee.type === "MemberExpression") {
      if (!["then", "catch", "finally"].includes(memberName(call.callee) ?? "")) break;
      call = call.callee.object;
    }
    return call.type === "CallExpression" && this.isOwnFunction(call.callee) ? { chain, call } : undefined;
  }

  #isUnder(node: AnyNode, test: (ancestor: AnyNode) => boolean): boolean {
    for (let up = this.#script.parentOf(node); up; up = this.#script.parentOf(up)) if (test(up)) return true;
    return false;
  }

  /** Whether the script sets anything going, rather than only preparing for a function that does. */
  #worksAtTopLevel(): boolean {
    if (this.launches.length > 0 || this.entryCall()) return true;
    const script = this.#script;
    const toolUses = script.free
      .map(({ identifier }) => identifier)
      .filter(({ name }) => name === "callTool" || this.#namespaces.includes(name));
    const asyncUses = [...this.#declared.values()].flatMap(({ node, uses }) => (node.async ? uses : []));
    // A callback, unlike a function that is stored, runs when the call that takes it does.
    const isStored = (node: AnyNode): boolean =>
      isFunction(node) && !/^(?:Call|New)Expression$/.test(script.parentOf(node)?.type ?? "");
    return [...script.all("AwaitExpression"), ...toolUses, ...asyncUses].some((node) => !this.#isUnder(node, isStored));
  }
}
