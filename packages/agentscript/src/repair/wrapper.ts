import type { AnyNode, CallExpression, ExpressionStatement, Identifier } from "acorn";
import { TOOL_GLOBALS } from "../names.js";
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
export interface Launch {
  readonly statement: ExpressionStatement;
  /** The whole promise chain, without a leading `void` or `await`. */
  readonly chain: AnyNode;
  readonly call: CallExpression;
}

const within = (inner: AnyNode, outer: AnyNode): boolean => outer.start <= inner.start && inner.end <= outer.end;
const required = ({ params }: FunctionNode): AnyNode[] =>
  params.filter(({ type }) => type !== "AssignmentPattern" && type !== "RestElement");

/** A wrapper that asks for `callTool`, or picks it out of an object, is given it. */
export function argumentsFor({ params }: FunctionNode): string {
  const supply = (param: AnyNode): string => {
    if (param.type === "ObjectPattern") return `{ ${TOOL_GLOBALS.join(", ")} }`;
    return param.type === "Identifier" && TOOL_GLOBALS.includes(param.name) ? param.name : "void 0";
  };
  return params.map((param) => (param.type === "RestElement" ? "" : supply(param))).join(", ");
}

/** Finds the function, if any, that stands for the whole script. */
export class Wrappers {
  readonly #script: Script;
  readonly #exports: Exports;
  readonly #declared = new Map<string, Declared>();

  constructor(script: Script, exports: Exports) {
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
  }

  isFunction(node: AnyNode): boolean {
    return isFunction(node) || (node.type === "Identifier" && this.#declared.has(node.name));
  }

  /** The function that a final `async () => { ... }` or a final `main` leaves uncalled. */
  leftAsValue(expression: AnyNode): FunctionNode | undefined {
    if (isFunction(expression)) return expression;
    const declared = expression.type === "Identifier" ? this.#declared.get(expression.name) : undefined;
    return declared?.uses.length === 1 ? declared.node : undefined;
  }

  /** The function to call in a script that only declares. An unused helper is never taken for it. */
  uncalled(): Declared | undefined {
    const idle = [...this.#declared.values()].filter(({ node, uses }) => uses.length === 0 && !node.generator);
    const { exported } = this.#exports;
    const byDefault = exported.find(({ isDefault }) => isDefault);
    if (byDefault) return idle.find(({ name }) => name === byDefault.name);

    const entryName = ENTRY_NAMES.find((name) => this.#declared.has(name));
    const entry = idle.find(({ name }) => name === entryName);
    if (entry?.name === "main" || entry?.name === NAMELESS_WRAPPER) return entry;
    if (this.#worksAtTopLevel()) return entry && required(entry.node).length === 0 ? entry : undefined;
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

  launches(): Launch[] {
    return this.#script.tree.body.flatMap((statement) => {
      if (statement.type !== "ExpressionStatement") return [];
      let chain: AnyNode = statement.expression;
      while (chain.type === "AwaitExpression" || (chain.type === "UnaryExpression" && chain.operator === "void")) {
        chain = chain.argument;
      }
      let call: AnyNode = chain;
      while (call.type === "CallExpression" && call.callee.type === "MemberExpression") {
        if (!["then", "catch", "finally"].includes(memberName(call.callee) ?? "")) break;
        call = call.callee.object;
      }
      if (call.type !== "CallExpression") return [];
      return this.isFunction(call.callee) ? [{ statement, chain, call }] : [];
    });
  }

  /** The one call of the wrapper, whose value is the script's when the script gives no other. */
  entryCall(launches: readonly Launch[]): CallExpression | undefined {
    for (const name of ENTRY_NAMES) {
      const [use, ...others] = this.#declared.get(name)?.uses ?? [];
      const call = use && this.#script.parentOf(use);
      if (call?.type !== "CallExpression" || call.callee !== use || others.length > 0) continue;
      if (this.#isUnder(call, (node) => isLoop(node) || isFunction(node))) continue;
      return call;
    }
    const call = launches.at(-1)?.call;
    const declared = call?.callee.type === "Identifier" ? this.#declared.get(call.callee.name) : undefined;
    return declared && declared.uses.length > 1 ? undefined : call;
  }

  #isUnder(node: AnyNode, test: (ancestor: AnyNode) => boolean): boolean {
    for (let up = this.#script.parentOf(node); up; up = this.#script.parentOf(up)) if (test(up)) return true;
    return false;
  }

  #worksAtTopLevel(): boolean {
    const script = this.#script;
    const toolCalls = script.all("CallExpression").filter(({ callee }) => script.globalName(callee) === "callTool");
    return [...script.all("AwaitExpression"), ...toolCalls].some((node) => !this.#isUnder(node, isFunction));
  }
}
