import type { AnyNode, Statement } from "acorn";
import * as astring from "astring";
import { countLineBreaks } from "../lines.js";
import type { NodeOf, Script } from "../script.js";

/** Collects the code, and knows which line it has reached. */
class Output {
  code = "";
  #line = 1;

  constructor(readonly script: Script) {}

  write(code: string): void {
    this.code += code;
  }

  /** Notes the line breaks that a string or a template has just brought along. */
  wrote(text: string): void {
    this.#line += countLineBreaks(text);
  }

  moveTo(offset: number): void {
    const line = this.script.lineAt(offset);
    if (line <= this.#line) return;
    this.code += "\n".repeat(line - this.#line);
    this.#line = line;
  }
}

interface State {
  readonly output: Output;
  write(code: string): void;
}

type Printer<Printed = AnyNode> = (this: Generator, node: Printed, state: State) => void;
type Generator = Record<string, Printer>;

// astring's declarations leave out its precedence table, and describe nodes with another library's types.
const { GENERATOR, EXPRESSIONS_PRECEDENCE, generate } = astring as unknown as {
  GENERATOR: Generator;
  EXPRESSIONS_PRECEDENCE: Record<string, number>;
  generate(node: AnyNode, options: object): void;
};

function emit(node: AnyNode, state: State, before = "", after = ""): void {
  state.write(before);
  generator[node.type]?.(node, state);
  state.write(after);
}

const overrides: { [Type in AnyNode["type"]]?: Printer<NodeOf<Type>> } = {
  // The parentheses let the operand start on a later line.
  ReturnStatement: ({ argument }, state) =>
    argument ? emit(argument, state, "return (", ");") : state.write("return;"),
  ThrowStatement: ({ argument }, state) => emit(argument, state, "throw (", ");"),
  // Without them, `("use strict")` would become a directive, and `(let)[0]` a declaration.
  ExpressionStatement: ({ expression, directive }, state) =>
    directive === undefined ? emit(expression, state, "(", ");") : emit(expression, state, "", ";"),
  // astring drops the parentheses of `() => ({ a } = b)`.
  AssignmentExpression({ left, operator, right }, state) {
    emit(left, state, "(", ` ${operator} `);
    emit(right, state, "", ")");
  },
  // The line break goes before the dot, which is where QuickJS places a failed read.
  MemberExpression({ object, property, computed, optional }, state) {
    const bare = (expressionsPrecedence[object.type] ?? 0) >= (expressionsPrecedence.MemberExpression ?? 0);
    emit(object, state, bare ? "" : "(", bare ? "" : ")");
    if (computed) return emit(property, state, optional ? "?.[" : "[", "]");
    state.output.moveTo(property.start);
    emit(property, state, optional ? "?." : ".");
  },
  Literal({ raw = "" }, state) {
    state.write(raw);
    state.output.wrote(raw);
  },
  TemplateLiteral({ quasis, expressions }, state) {
    state.write("`");
    quasis.forEach(({ value }, index) => {
      state.write(value.raw);
      state.output.wrote(value.raw);
      const expression = expressions[index];
      if (expression) emit(expression, state, "${", "}");
    });
    state.write("`");
  },
};

const generator: Generator = {};
// Each override is stored under the type that it takes.
for (const [type, printer] of Object.entries({ ...GENERATOR, ...(overrides as Generator) })) {
  generator[type] = (node, state) => {
    state.output.moveTo(node.start);
    printer.call(generator, node, state);
  };
}
generator.Verbatim = (node, state) => state.write("code" in node ? String(node.code) : "");

// Ranked below a member, so that `(a?.b).c` and ``new (f()`x`)`` keep the parentheses that give them their meaning.
const expressionsPrecedence: Record<string, number> = {
  ...EXPRESSIONS_PRECEDENCE,
  ChainExpression: 18,
  TaggedTemplateExpression: 18,
};

/** A statement of our own, on one line, that is printed as it is. */
export function verbatim(code: string): Statement {
  // Only the printer ever reads it.
  return { type: "Verbatim", code } as unknown as Statement;
}

/** Prints every node on the line where the script has it, so an engine's line numbers are the script's own. */
export function print(script: Script): string {
  const output = new Output(script);
  generate(script.tree, { output, generator, expressionsPrecedence, indent: "", lineEnd: " " });
  return output.code;
}
