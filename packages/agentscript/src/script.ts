import type { AnyNode, Identifier, Node, Program } from "acorn";
import { fullAncestor } from "acorn-walk";
import { analyze } from "eslint-scope";
import { lineFinder } from "./lines.js";

export type NodeOf<Type extends AnyNode["type"]> = Extract<AnyNode, { type: Type }>;

/** The parts of eslint-scope's model that are used here, over acorn's node types. */
export interface Variable {
  readonly name: string;
  readonly identifiers: readonly Identifier[];
  readonly defs: readonly { readonly type: string; readonly node: AnyNode }[];
  readonly references: readonly Reference[];
}

export interface Reference {
  readonly identifier: Identifier;
  readonly resolved: Variable | null;
  /** True for the write that a declaration makes. */
  readonly init?: boolean;
  isWrite(): boolean;
}

interface Scope {
  readonly variables: readonly Variable[];
  readonly references: readonly Reference[];
}

/** A parsed script, with its nodes indexed and its names resolved. */
export class Script {
  readonly variables: Variable[] = [];
  /** The references that no declaration in the script answers. */
  readonly free: Reference[] = [];
  readonly lineAt: (offset: number) => number;
  readonly #nodes = new Map<string, AnyNode[]>();
  readonly #parents = new Map<Node, AnyNode | undefined>();
  /** Null for a free name. */
  readonly #bindings = new Map<Node, Variable | null>();
  readonly #reassigned = new Set<Variable>();

  constructor(
    readonly text: string,
    readonly tree: Program,
  ) {
    this.lineAt = lineFinder(text);
    fullAncestor(tree, (node, _state, ancestors) => {
      const sameType = this.#nodes.get(node.type);
      if (sameType) sameType.push(node);
      else this.#nodes.set(node.type, [node]);
      this.#parents.set(node, ancestors[ancestors.length - 2]);
    });
    // As a module, top-level declarations are locals, as they are in a function body. The casts are between two
    // libraries' types for the same ESTree.
    const { scopes } = analyze(tree as never, { ecmaVersion: 2026, sourceType: "module", ignoreEval: true });
    for (const scope of scopes as unknown as Scope[]) {
      for (const variable of scope.variables) {
        this.variables.push(variable);
        // A class's name is declared twice; the outer variable, which comes first, is the one that others see.
        for (const name of variable.identifiers) if (!this.#bindings.has(name)) this.#bindings.set(name, variable);
      }
      for (const reference of scope.references) {
        this.#bindings.set(reference.identifier, reference.resolved);
        if (!reference.resolved) this.free.push(reference);
        else if (reference.isWrite() && !reference.init) this.#reassigned.add(reference.resolved);
      }
    }
  }

  /** The nodes of these types. Within one type, children come before their parents. */
  all<Type extends AnyNode["type"]>(...types: Type[]): readonly NodeOf<Type>[] {
    let found: readonly AnyNode[] = [];
    for (const type of types) {
      const nodes = this.#nodes.get(type);
      if (nodes) found = found.length === 0 ? nodes : found.concat(nodes);
    }
    // The index is keyed by type.
    return found as readonly NodeOf<Type>[];
  }

  parentOf(node: Node): AnyNode | undefined {
    return this.#parents.get(node);
  }

  /** The local that an identifier declares or refers to. */
  variableOf(node: Node): Variable | undefined {
    return this.#bindings.get(node) ?? undefined;
  }

  /** The name of the global that `node` refers to, if it is an identifier that no local shadows. */
  globalName(node: AnyNode): string | undefined {
    return node.type === "Identifier" && this.#bindings.get(node) === null ? node.name : undefined;
  }

  /** Follows locals that are never reassigned to the expression that they were declared with. */
  origin(node: AnyNode): AnyNode {
    let current = node;
    // The bound ends `const a = b, b = a`.
    for (let hops = 0; hops < 16; hops++) {
      const variable = this.variableOf(current);
      if (!variable || variable.defs.length > 1 || this.#reassigned.has(variable)) break;
      const declarator = variable.defs[0]?.node;
      if (declarator?.type !== "VariableDeclarator" || declarator.id.type !== "Identifier" || !declarator.init) break;
      current = declarator.init;
    }
    return current;
  }
}
