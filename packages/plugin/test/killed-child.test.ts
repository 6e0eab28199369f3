import { expect, test, vi } from "vitest";
import { CodeCallRuntime } from "codecall";
import { fn } from "../../host/test/support.js";
import { hasIsolatedVm } from "../../sandbox/test/harness.js";
import { start } from "./harness.js";

test.skipIf(!hasIsolatedVm)(
  "a write that is under way when its script's child is killed still ends as done",
  async () => {
    let sent = 0;
    const send = fn("send", async (_input, context) => {
      const { sandbox } = context.get(CodeCallRuntime);
      for (const pid of sandbox.stats().pids) process.kill(pid, "SIGKILL");
      await vi.waitFor(() => expect(sandbox.stats().active).toBe(0), { timeout: 30_000, interval: 5 });
      return { sent: ++sent };
    });
    const { execute } = await start({ tools: [send], vm: { preset: "full" }, sandbox: { maxActive: 1 } });
    const { error, writes, runId } = await execute('return callTool("send", {});');
    expect(error).toMatchObject({ code: "SANDBOX_CRASHED", message: expect.stringContaining("Try again") });
    expect(writes).toEqual([{ tool: "send", input: {}, status: "done" }]);
    expect(await execute(undefined, { resume: runId })).toEqual({ status: "ok", result: { sent: 1 }, replayed: 1 });
  },
);
