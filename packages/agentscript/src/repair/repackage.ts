import type { AnyNode, CallExpression } from "acorn";
import type { CompileOptions } from "../contract.js";
import { Edits } from "../edits.js";
import { GUARD } from "../guards.js";
import { TOOL_GLOBALS } from "../names.js";
import { type FunctionNode, keyName, memberName } from "../nodes.js";
import type { Script } from "../script.js";
import { recordCompletion } from "./completion.js";
import { removeExports } from "./exports.js";
import { Wrappers } from "./wrapper.js";

/** The start of every name that is added, chosen so that the script has none like it. */
function unusedPrefix(text: string): string {
  const taken = new Set(text.match(/__ag\d+_/g));
  let serial = 0;
  while (taken.has(`__ag${serial}_`)) serial++;
  return `__ag${serial}_`;
}

const isDeclaration = ({ type }: AnyNode): boolean => type.endsWith("Declaration");

function isLogging(script: Script, node: AnyNode): boolean {
  if (node.type !== "ExpressionStatement" || node.expression.type !== "CallExpression") return false;
  const { callee } = node.expression;
  const name = script.globalName(callee.type === "MemberExpression" ? callee.object : callee);
  return name === "console" || name === "mcpLog" || name === "mcpNotify";
}

/** Whether nothing in the script can see the call fail. */
function isUnwatched(script: Script, call: CallExpression): boolean {
  const parent = script.parentOf(call);
  if (parent?.type === "VariableDeclarator") return script.variableOf(parent.id)?.references.length === 1;
  return parent?.type === "ExpressionStatement" || parent?.type === "UnaryExpression";
}

/** A wrapper that asks for `callTool`, or picks it out of an object, is given it. */
function argumentsFor({ params }: FunctionNode, { disabledBuiltins, disabledGlobals }: CompileOptions): string {
  const supplied = TOOL_GLOBALS.filter((name) => !disabledBuiltins.includes(name) && !disabledGlobals.includes(name));
  const supply = (param: AnyNode): string => {
    if (param.type === "Identifier" && supplied.includes(param.name)) return param.name;
    if (param.type !== "ObjectPattern") return "void 0";
    const keys = param.properties.map((property) => property.type === "Property" && keyName(property));
    return `{ ${supplied.filter((name) => keys.includes(name)).join(", ")} }`;
  };
  return params
    .filter(({ type }) => type !== "RestElement")
    .map(supply)
    .join(", ");
}

/** A call of `require` fails with advice, and the script counts as the main module. */
function replaceRequire(script: Script, edits: Edits): void {
  for (const { callee } of script.all("CallExpression")) {
    if (script.globalName(callee) === "require") edits.replace(callee.start, callee.end, GUARD.require);
  }
  for (const node of script.all("BinaryExpression")) {
    const { left, right, operator } = node;
    const isMain = left.type === "MemberExpression" && script.globalName(left.object) === "require";
    if (isMain && memberName(left) === "main" && operator.startsWith("==") && script.globalName(right) === "module") {
      edits.replace(node.start, node.end, " true");
    }
  }
}

/** A thrown string has no stack, so its line is taken as it is thrown. */
function traceThrows(script: Script, edits: Edits): void {
  for (const { argument } of script.all("ThrowStatement")) {
    if (argument.type !== "NewExpression") edits.wrap(argument, ` ${GUARD.thrown}((`, "))");
  }
}

/** Records the completion value as `eval` would give it. Returns the code that ends the script. */
function endWithCompletion({ tree }: Script, edits: Edits, prefix: string): string {
  // Nothing before the last statement that always has a value can show through it.
  const mayBeEmpty = (node: AnyNode): boolean =>
    isDeclaration(node) || /^(?:Empty|Debugger|Block|Labeled)Statement$/.test(node.type);
  const from = tree.body.findLastIndex((node) => !mayBeEmpty(node));
  for (const node of tree.body.slice(Math.max(from, 0))) recordCompletion(node, edits, `${prefix}value`, true);
  return `var ${prefix}value; return ${prefix}value;`;
}

/** Finds the value that the script's author meant. Returns the code that ends the script. */
function endWithIntendedValue(script: Script, edits: Edits, prefix: string, options: CompileOptions): string {
  const exports = removeExports(script, edits, prefix);
  const wrappers = new Wrappers(script, exports, options.namespaces);
  const body = script.tree.body.filter(({ type }) => type !== "EmptyStatement");

  // Hoisted functions and exports may follow the statement that gives the value.
  const last = body.findLast((node) => node.type !== "FunctionDeclaration" && !exports.statements.has(node));
  if (last?.type === "ReturnStatement") return "";

  const tail = body.findLast((node) => !isLogging(script, node));
  const uncalled = tail && (isDeclaration(tail) || exports.statements.has(tail)) ? wrappers.uncalled() : undefined;
  if (uncalled) return `return ${uncalled.name}(${argumentsFor(uncalled.node, options)});`;

  const [value, entry, started] = [`${prefix}value`, `${prefix}entry`, `${prefix}started`];
  const leftAsValue = last?.type === "ExpressionStatement" ? wrappers.leftAsValue(last.expression) : undefined;
  const call = leftAsValue ? undefined : wrappers.entryCall();
  const steps = [`var ${value};`];
  // These are calls, not assignments in parentheses, which would join a line above that has no semicolon.
  if (call) {
    const parent = script.parentOf(call);
    edits.wrap(parent?.type === "AwaitExpression" ? parent : call, ` ${prefix}keep(`, ")");
    steps.push(`var ${entry}; function ${prefix}keep(run) { return ${entry} = run; }`);
  }
  for (const { chain } of wrappers.launches) edits.wrap(chain, ` ${prefix}start(`, ")");
  if (wrappers.launches.length > 0) {
    steps.push(`var ${started}; function ${prefix}start(run) { (${started} ??= []).push(run); return run; }`);
    steps.push(`for (const run of ${started}) await run;`);
  }
  if (last) recordCompletion(last, edits, value, false);

  if (leftAsValue) steps.push(`${value} = ${value}(${argumentsFor(leftAsValue, options)});`);
  if (call && isUnwatched(script, call)) steps.push(`await ${entry};`);
  // A failure of the wrapper that reaches the `catch` is one that the script has handled.
  if (call) steps.push(`if ((${value} = await ${value}) === void 0) try { return await ${entry}; } catch {}`);
  const byDefault = exports.exported.find((each) => each.key === "default" && !wrappers.isOwnFunction(each.value));
  return [...steps, `return ${byDefault?.name ?? value};`].join(" ");
}

/** Turns a valid `javascript` script into a function body that returns the script's value. Lines stay in place. */
export function repackage(script: Script, options: CompileOptions): string {
  const last = script.tree.body.at(-1);
  if (!last) return script.text;
  const edits = new Edits(script.text);
  replaceRequire(script, edits);
  const end = options.callWrapper === false ? endWithCompletion : endWithIntendedValue;
  const ending = end(script, edits, unusedPrefix(script.text), options);
  traceThrows(script, edits);
  // Before any trailing comment, and on the last statement's line.
  if (ending) edits.wrap({ start: 0, end: last.end }, "", `;${ending}`);
  return edits.apply();
}
