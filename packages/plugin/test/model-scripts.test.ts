import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { onBothEngines, shared } from "./harness.js";
import { ticketTools } from "./ticket-tools.js";

const scripts = readFileSync(new URL("../../agentscript/test/fixtures/model-scripts.jsonl", import.meta.url), "utf8")
  .trim()
  .split("\n")
  .map((line) => JSON.parse(line));

onBothEngines("scripts as models write them", (engine) => {
  const closed: string[] = [];
  const desk = shared({ engine, tools: ticketTools(closed), vm: { preset: "full" } });
  const runnable = scripts.filter(({ habit }) => engine === "isolated-vm" || habit !== "locale-formatting");

  test("the fixture holds 30, of which one needs Intl", () => {
    expect([scripts.length, runnable.length]).toEqual([30, engine === "quickjs" ? 29 : 30]);
  });

  test.each(runnable)("$id gives its result: $habit", async ({ script, expected }) => {
    closed.length = 0;
    const { status, result, error } = await (await desk()).execute(script);
    expect({ status, result, error }).toEqual({ status: "ok", result: expected });
    expect(closed).toEqual([...new Set(closed)]);
  });
});
