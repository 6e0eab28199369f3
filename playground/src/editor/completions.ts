import type { Completion, CompletionContext, CompletionResult } from "@codemirror/autocomplete";
import { capabilities } from "../state/server.ts";

const GLOBALS: readonly Completion[] = [
  { label: "callTool", detail: "(name, input, options?)" },
  { label: "getTool", detail: "(name)" },
  { label: "parallel", detail: "(items, fn)" },
  { label: "mcpLog", detail: "(level, message)" },
  { label: "mcpNotify", detail: "(event, payload)" },
];

/** Offers the tools that a script may use: by name inside `callTool("`, and as the methods of a namespace. */
export function completeScript(context: CompletionContext): CompletionResult | null {
  const { tools = [], namespaces = {} } = capabilities.value ?? {};
  const before = context.state.sliceDoc(Math.max(0, context.pos - 300), context.pos);
  const offer = (typed: string, options: readonly Completion[]): CompletionResult => ({
    from: context.pos - typed.length,
    options,
  });
  const about = (label: string, name: string): Completion => {
    const { description, signature } = tools.find((tool) => tool.name === name) ?? {};
    return { label, info: [description, signature].filter(Boolean).join("\n\n") };
  };

  const named = /\b(?:callTool|getTool)\(\s*["'`]([^"'`\n]*)$/.exec(before)?.[1];
  if (named !== undefined) {
    const usable = tools.filter(({ unusable }) => unusable === undefined);
    return offer(
      named,
      usable.map(({ name }) => about(name, name)),
    );
  }

  const [, owner, word = ""] = /(?<![\w$."'`])(?:([\w$]+)\.)?([\w$]*)$/.exec(before) ?? [];
  if (owner !== undefined) {
    const methods = Object.hasOwn(namespaces, owner) ? Object.entries(namespaces[owner] ?? {}) : [];
    return offer(
      word,
      methods.map(([method, name]) => about(method, name)),
    );
  }
  if (word === "" && !context.explicit) return null;
  return offer(word, [...GLOBALS, ...Object.keys(namespaces).map((label) => ({ label, detail: "tools" }))]);
}
