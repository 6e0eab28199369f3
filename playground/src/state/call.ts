// The request in the Call tab, and what came of it.
import type { CallToolResult, Tool } from "@modelcontextprotocol/client";
import { computed, signal } from "@preact/signals";
import { SAMPLE_ARGUMENTS } from "../example/requests.ts";
import { messageOf } from "../problem.ts";
import { draft, edit, type Draft } from "./draft.ts";
import { beginActivity, capabilities, clearActivity, dismissQuestion, runningServer, server } from "./server.ts";

export const META_TOOLS = ["execute", "search", "describe", "invoke", "searchSkills", "searchKnowledge"] as const;

export type CallState =
  | { readonly phase: "idle" }
  | { readonly phase: "running" }
  | { readonly phase: "answered"; readonly tool: string; readonly result: CallToolResult; readonly ms: number }
  | { readonly phase: "failed"; readonly message: string };

export const call = signal<CallState>({ phase: "idle" });

/** The chosen tool, as the server lists it. */
export const listedTool = computed((): Tool | undefined => {
  const { tool } = draft.value;
  const names = tool.startsWith("/") ? [tool.slice(1)] : [`codecall:${tool}`, `codecall_${tool}`];
  return capabilities.value?.listed.find(({ name }) => names.includes(name));
});

export function argumentsText({ tool, args }: Draft): string {
  return Object.hasOwn(args, tool) ? (args[tool] ?? "") : JSON.stringify(SAMPLE_ARGUMENTS[tool] ?? {}, null, 2);
}

/** Sends the draft's request. It takes the place of a call that is still under way. */
export async function send(): Promise<void> {
  const request = draft.value;
  const running: CallState = { phase: "running" };
  if (call.value.phase === "running") cancelOnServer();
  call.value = running;
  clearActivity();
  let outcome: CallState;
  try {
    const thread = await runningServer();
    if (call.value !== running) return;
    const name = request.tool.startsWith("/") ? request.tool.slice(1) : `codecall:${request.tool}`;
    const args = request.tool === "execute" ? executeArguments(request) : parseArguments(argumentsText(request));
    beginActivity();
    const since = performance.now();
    const result = await thread.use((api) => api.call(name, args));
    outcome = { phase: "answered", tool: request.tool, result, ms: performance.now() - since };
  } catch (error) {
    outcome = { phase: "failed", message: messageOf(error) };
  }
  if (call.value === running) call.value = outcome;
}

export function stopCall(): void {
  cancelOnServer();
  call.value = { phase: "failed", message: "You stopped the call." };
}

/** Sends the script again as part of a run that failed. Later calls start a new run again. */
export async function resumeRun(runId: string): Promise<void> {
  edit({ tool: "execute", fields: { ...draft.value.fields, resume: runId } });
  const sending = send();
  edit({ fields: { ...draft.value.fields, resume: "" } });
  await sending;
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
