import { tool } from "codecall/host";
import { expect, onTestFinished, test, vi } from "vitest";
import { shared } from "./harness.js";
import { gate } from "./runs-tools.js";

let [entered, release] = [gate(), gate()];
const slow = tool({ name: "slow", inputSchema: {} })(async (_, context) => {
  await context.progress(5, 9, "Begun");
  entered.open();
  await release.opened;
});
const desk = shared({ tools: [slow] });

test.each([
  ["execute", { script: `await callTool("slow", {}); return 1` }, [1, 2, 3]],
  ["invoke", { tool: "slow", input: {} }, [5, 5.001, expect.closeTo(5.002, 4)]],
])(
  "%s reports rising progress every ten seconds while a tool is silent, and then stops",
  async (name, input, rising) => {
    const { call } = await desk();
    [entered, release] = [gate(), gate()];
    vi.useFakeTimers({ toFake: ["setInterval", "clearInterval"] });
    onTestFinished(() => void vi.useRealTimers());
    const reports = [];
    const calling = call(name, input, { onProgress: (report) => reports.push(report) });
    await entered.opened;
    await vi.advanceTimersByTimeAsync(20_000);
    release.open();
    await calling;
    await vi.advanceTimersByTimeAsync(20_000);
    expect(reports.map(({ message }) => message)).toEqual(["Begun", "Still working", "Still working"]);
    expect(reports.map(({ progress }) => progress)).toEqual(rising);
  },
);
