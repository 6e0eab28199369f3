import { App, tool, z } from "codecall/host";

/** A tool that takes any input, and answers with its own name unless given a handler. */
export const stub = (name, metadata = {}, handler: any = () => ({ ran: name })) =>
  tool({ name, inputSchema: z.looseObject({}), ...metadata })(handler);

export function appOf(id, members) {
  @App({ id, name: id, ...members })
  class Other {}
  return Other;
}

export const META_TOOLS = ["search", "describe", "execute", "invoke", "searchSkills", "searchKnowledge"].map(
  (name) => `codecall:${name}`,
);

export const namesOf = (items) => items.map(({ name }) => name);

/** The result of a script that threw, or that a limit or a pattern ended. */
export const runtimeError = (message, name = "DoubleVMExecutionError") => ({
  status: "runtime_error",
  error: { source: "script", message, name },
});

export const toolError = (toolName, code, message) => ({
  status: "tool_error",
  error: { source: "tool", toolName, message, code },
});

export const ok = (result) => ({ status: "ok", result });
