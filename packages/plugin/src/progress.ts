import type { Progress } from "#core/plugin";
import type { ToolContext } from "codecall/host";

const HEARTBEAT_MS = 10_000;

type ProgressRelay = (progress: Progress) => void;

/**
 * Keeps a client that resets its timeout on progress waiting, for as long as `work` runs. The protocol wants one
 * rising number, so a script's reports are counted, and only a lone call keeps its own figures.
 */
export async function withProgress<Value>(
  context: ToolContext,
  source: "one call" | "many calls",
  work: (relay: ProgressRelay) => Promise<Value>,
): Promise<Value> {
  let last: Progress | undefined;
  let open = true;
  const send = (next: Progress): void => {
    if (!open || (last && next.progress <= last.progress)) return;
    last = next;
    void context.progress(next.progress, next.total, next.message);
  };
  const step = (message: string | undefined): void =>
    send({ progress: (last?.progress ?? 0) + (source === "one call" ? 0.001 : 1), total: last?.total, message });
  const heartbeat = setInterval(() => step("Still working"), HEARTBEAT_MS);
  try {
    return await work(source === "one call" ? send : ({ message }) => step(message));
  } finally {
    open = false;
    clearInterval(heartbeat);
  }
}
