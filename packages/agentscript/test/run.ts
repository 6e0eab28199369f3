import { createContext, runInContext } from "node:vm";
import { compile, GUARDS_SOURCE } from "#agentscript";

export const AGENTSCRIPT = {
  dialect: "agentscript",
  allowLoops: true,
  disabledBuiltins: [],
  disabledGlobals: [],
  namespaces: ["mail"],
};
export const JAVASCRIPT = { ...AGENTSCRIPT, dialect: "javascript" };

export function programOf(text, options) {
  const verdict = compile(text, options);
  if (verdict.kind !== "ok") throw new Error(`${verdict.message}\n${text}`);
  return verdict.program;
}

/** `CODE:line` for each issue; empty when the script is accepted. */
export function issuesOf(text, options) {
  const verdict = compile(text, options);
  if (verdict.kind === "syntax") throw new Error(verdict.message);
  return verdict.kind === "ok" ? [] : verdict.issues.map(({ code, line }) => `${code}:${line}`);
}

/** A realm like the sandbox's, for scripts that the tests themselves wrote. Tools answer on a later task. */
export function realm(dialect, answer = (name, input) => ({ name, ...input })) {
  const calls = [];
  const stops = [];
  const log = () => {};
  const callTool = async (name, input) => {
    calls.push(name);
    await new Promise((resolve) => setImmediate(resolve));
    return structuredClone(answer(name, input));
  };
  const mail = { send: (input) => callTool("mail.send", input) };
  const context = createContext({ callTool, mail, console: { log, error: log } });
  const stop = (message) => {
    stops.push(message);
    throw new Error(message);
  };
  Object.assign(context, runInContext(GUARDS_SOURCE, context)(dialect, stop));
  const evaluate = async (code) =>
    structuredClone(await runInContext(`(async function () {${code}\n})()`, context, { filename: "script" }));
  return { calls, stops, evaluate };
}

export async function run(text, options, answer = undefined) {
  const { evaluate, ...seen } = realm(options.dialect, answer);
  const { code } = programOf(text, options);
  try {
    return { value: await evaluate(code), ...seen };
  } catch (error) {
    return { error: error.message ?? error, line: Number(/script:(\d+)/.exec(error.stack)?.[1]), ...seen };
  }
}
