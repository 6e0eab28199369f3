import { isMetaTool } from "#plugin";
import { McpError, Plugin, ToolHook, type FlowCtxOf } from "codecall/host";
import type { AppErrors } from "./app-errors.ts";
import { PROBE_NAME } from "./insider.ts";
import type { Recorder } from "./recorder.ts";

type CallFlow = FlowCtxOf<"tools:call-tool">;

export interface CallWatcher {
  /** To be added to the app's plugins. */
  readonly plugin: new () => object;
  /** Settles when the server has ended the client's latest request. */
  idle(): Promise<void>;
}

/** Records what no audit event holds: a tool's error with its stack, and a call that no script made. */
export function watchCalls(recorder: Recorder, errors: AppErrors): CallWatcher {
  const onEnd = new WeakMap<object, ((error: Error | undefined) => void)[]>();
  let idle = Promise.resolve();

  class Watcher {
    begin({ state }: CallFlow): void {
      const { tool, origin, parents } = state;
      const due: ((error: Error | undefined) => void)[] = [];
      onEnd.set(state, due);
      if (origin === "client") idle = new Promise((resolve) => due.push(() => resolve()));
      const isLone = origin === "client" || parents.at(-1)?.name === "codecall:invoke";
      if (!tool || !isLone || isMetaTool(tool) || tool.name === PROBE_NAME) return;
      const end = recorder.loneCall(tool.name);
      due.push((error) => end(error && (error instanceof McpError ? error.code : "SERVER_ERROR")));
    }

    end({ state }: CallFlow): void {
      const explained = state.error && errors.explainFailedCall(state.error, state.tool);
      if (explained) recorder.error(explained);
      for (const end of onEnd.get(state) ?? []) end(state.error);
    }
  }

  ToolHook.Did("findTool", { priority: Number.MAX_SAFE_INTEGER })(Watcher.prototype, "begin");
  ToolHook.Will("finalize", { priority: Number.MIN_SAFE_INTEGER })(Watcher.prototype, "end");
  return { plugin: Plugin({ name: "playground-watcher", scope: "server" })(Watcher), idle: () => idle };
}
