// The request in the Call tab, and what came of it.
import type { CallToolResult, Tool } from "@modelcontextprotocol/client";
import { batch, computed, signal } from "@preact/signals";
import { SAMPLE_ARGUMENTS } from "../example/requests.ts";
import { messageOf } from "../problem.ts";
import { draft, type Draft } from "./draft.ts";
import { beginActivity, capabilities, dismissQuestion, runningServer, server, serverNumber } from "./server.ts";

export const META_TOOLS = ["execute", "search", "describe", "invoke", "searchSkills", "searchKnowledge"] as const;

export type CallState =
  | { readonly phase: "idle" }
  | { readonly phase: "running" }
  | { readonly phase: "answered"; readonly result: CallToolResult; readonly ms: number }
  | { readonly phase: "failed"; readonly message: string };

/** The latest request, with the draft that it was made from and the server that it went to. */
const latest = signal<{ readonly state: CallState; readonly sent: Draft; readonly server: number } | undefined>();

/** A result goes with its server. */
export const call = computed((): CallState =>
  latest.value?.server === serverNumber.value ? latest.value.state : { phase: "idle" },
);

/** What has been edited since the request was sent, if that could change its result. */
export const editedSince = computed((): "app" | "tool" | "request" | undefined => {
  const [sent, now] = [latest.value?.sent, draft.value];
  if (!sent || call.value.phase === "idle") return undefined;
  if (sent.source !== now.source) return "app";
  if (sent.tool !== now.tool) return "tool";
  return requestText(sent) === requestText(now) ? undefined : "request";
});

/** The tool that the latest request went to. */
export const calledTool = computed(() => latest.value?.sent.tool);

/** The chosen tool, as the server lists it. */
export const listedTool = computed((): Tool | undefined => {
  const { tool } = draft.value;
  const names = tool.startsWith("/") ? [tool.slice(1)] : [`codecall:${tool}`, `codecall_${tool}`];
  return capabilities.value?.listed.find(({ name }) => names.includes(name));
});

export function argumentsText({ tool, args }: Draft): string {
  return Object.hasOwn(args, tool) ? (args[tool] ?? "") : JSON.stringify(SAMPLE_ARGUMENTS[tool] ?? {}, null, 2);
}

/**
 * Sends the draft's request, as part of the run `resume` if that is given. It takes the place of a call that is still
 * under way. Gives whether the page shows its outcome.
 */
export async function send(resume?: string): Promise<boolean> {
  const sent = draft.value;
  if (call.value.phase === "running") cancelOnServer();
  const starting = runningServer();
  const running = { state: { phase: "running" }, sent, server: serverNumber.value } as const;
  const request = batch(() => {
    latest.value = running;
    return beginActivity();
  });
  const isWanted = (): boolean => latest.value === running && serverNumber.value === running.server;
  let state: CallState;
  try {
    const thread = await starting;
    if (!isWanted()) return false;
    const name = sent.tool.startsWith("/") ? sent.tool.slice(1) : `codecall:${sent.tool}`;
    const args = sent.tool === "execute" ? executeArguments(sent) : parseArguments(argumentsText(sent));
    const since = performance.now();
    const result = await thread.use((api) => api.call(request, name, { ...args, ...(resume && { resume }) }));
    state = { phase: "answered", result, ms: performance.now() - since };
  } catch (error) {
    state = { phase: "failed", message: messageOf(error) };
  }
  if (!isWanted()) return false;
  latest.value = { ...running, state };
  return true;
}

export function stopCall(): void {
  cancelOnServer();
  latest.value &&= { ...latest.value, state: { phase: "failed", message: "You stopped the call." } };
}

function requestText(given: Draft): string {
  return given.tool === "execute" ? JSON.stringify(executeArguments(given)) : argumentsText(given);
}

function cancelOnServer(): void {
  const state = server.value;
  // If the Worker ends first, so does the call.
  if (state.phase === "ready") state.thread.use((api) => api.cancel()).catch(() => {});
  dismissQuestion();
}

function executeArguments({ script, fields }: Draft): Record<string, unknown> {
  const [allowedTools, resume, timeoutMs] = [fields.allowedTools, fields.resume, fields.timeoutMs].map((text) =>
    text?.trim(),
  );
  return {
    script,
    ...(allowedTools && { allowedTools: allowedTools.split(/[\s,]+/).filter(Boolean) }),
    ...(resume && { resume }),
    ...(timeoutMs && { timeoutMs: Number(timeoutMs) }),
    ...(fields.dryRun && { dryRun: true }),
  };
}

function parseArguments(text: string): Record<string, unknown> {
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch (cause) {
    throw new Error(`The arguments are not JSON: ${messageOf(cause)}`, { cause });
  }
  if (typeof value !== "object" || value === null || Array.isArray(value)) {
    throw new Error("The arguments must be a JSON object.");
  }
  return value as Record<string, unknown>;
}
