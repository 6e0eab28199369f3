import type { AnyNode } from "acorn";
import { Edits } from "../edits.js";
import { GUARD } from "../guards.js";
import type { Script } from "../script.js";
import { recordCompletion } from "./completion.js";
import { removeExports } from "./exports.js";
import { argumentsFor, Wrappers } from "./wrapper.js";

/** The start of every name that is added, chosen so that the script has none like it. */
function unusedPrefix(text: string): string {
  const taken = new Set(text.match(/__ag\d+_/g));
  let serial = 0;
  while (taken.has(`__ag${serial}_`)) serial++;
  return `__ag${serial}_`;
}

function isLogging(script: Script, node: AnyNode): boolean {
  if (node.type !== "ExpressionStatement" || node.expression.type !== "CallExpression") return false;
  const { callee } = node.expression;
  const name = script.globalName(callee.type === "MemberExpression" ? callee.object : callee);
  return name === "console" || name === "mcpLog" || name === "mcpNotify";
}

const isDeclaration = ({ type }: AnyNode): boolean => type.endsWith("Declaration");

/** Records the completion value exactly as `eval` would give it. Returns the code that ends the script. */
function endWithCompletion({ tree }: Script, edits: Edits, prefix: string): string {
  // Nothing before the last statement that always has a value can show through it.
  const mayBeEmpty = (node: AnyNode): boolean =>
    isDeclaration(node) || /^(?:Empty|Debugger|Block|Labeled)Statement$/.test(node.type);
  const from = tree.body.findLastIndex((node) => !mayBeEmpty(node));
  let initial = "";
  for (const node of tree.body.slice(Math.max(from, 0))) {
    // A directive has to stay as it is to be one.
    if (node.type === "ExpressionStatement" && node.directive !== undefined) initial = JSON.stringify(node.directive);
    else recordCompletion(node, edits, `${prefix}value`, true);
  }
  return `var ${prefix}value; return ${initial && `${prefix}value ?? `}${initial || `${prefix}value`};`;
}

/** Finds the value that the script's author meant. Returns the code that ends the script. */
function endWithIntendedValue(script: Script, edits: Edits, prefix: string): string {
  const exports = removeExports(script, edits, prefix);
  const wrappers = new Wrappers(script, exports);
  const body = script.tree.body.filter(({ type }) => type !== "EmptyStatement");
  const declares = (node: AnyNode): boolean => isDeclaration(node) || exports.statements.has(node);
  const value = `${prefix}value`;
  const entry = `${prefix}entry`;

  const tail = body.findLast((node) => !isLogging(script, node));
  const uncalled = tail && declares(tail) ? wrappers.uncalled() : undefined;
  if (uncalled) return `return ${uncalled.name}(${argumentsFor(uncalled.node)});`;

  // Hoisted functions and exports may follow the statement that gives the value.
  const last = body.findLast((node) => node.type !== "FunctionDeclaration" && !exports.statements.has(node));
  if (last?.type === "ReturnStatement") return "";
  const wrapper = last?.type === "ExpressionStatement" ? wrappers.leftAsValue(last.expression) : undefined;

  const launches = wrappers.launches();
  const call = wrapper ? undefined : wrappers.entryCall(launches);
  if (call) {
    const parent = script.parentOf(call);
    // The leading name keeps the statement from joining a line above that has no semicolon.
    edits.wrap(parent?.type === "AwaitExpression" ? parent : call, `${prefix}keep(`, ")");
  }
  const started = launches.map(({ chain }, index) => {
    edits.wrap(chain, `${prefix}start(${index}, `, ")");
    return index;
  });
  if (last) recordCompletion(last, edits, value, false);

  const steps = [`var ${value}, ${entry}, ${prefix}started;`];
  if (call) steps.push(`function ${prefix}keep(run) { return ${entry} = run; }`);
  if (started.length > 0) {
    steps.push(`function ${prefix}start(index, run) { return (${prefix}started ??= [])[index] = run; }`);
    steps.push(`for (const run of ${prefix}started) await run;`);
  }
  if (wrapper) return [...steps, `return ${value}(${argumentsFor(wrapper)});`].join(" ");
  // A failure of the wrapper that reaches this point is one that the script has handled.
  if (call) steps.push(`if ((${value} = await ${value}) === void 0) try { return await ${entry}; } catch {}`);
  const byDefault = exports.exported.find(({ isDefault, value: node }) => isDefault && !wrappers.isFunction(node));
  return [...steps, `return ${byDefault?.name ?? value};`].join(" ");
}

/** Turns a valid `javascript` script into a function body that returns the script's value. Lines stay in place. */
export function repackage(script: Script, callWrapper: boolean): string {
  const edits = new Edits(script.text);
  for (const { callee } of script.all("CallExpression")) {
    if (script.globalName(callee) === "require") edits.replace(callee.start, callee.end, GUARD.require);
  }
  const last = script.tree.body.at(-1);
  if (last) {
    const ending = (callWrapper ? endWithIntendedValue : endWithCompletion)(script, edits, unusedPrefix(script.text));
    // Before any trailing comment, and on the last statement's line.
    if (ending) edits.wrap({ start: 0, end: last.end }, "", `;${ending}`);
  }
  return edits.apply();
}
