// What a release leaves in a SQLite file, and the app that both it and today's code open it from.
import { setTimeout as sleep } from "node:timers/promises";
import { createCodeCall } from "codecall/core";
import { sqliteStore } from "codecall/stores";
import { onTestFinished } from "vitest";

export const KEPT = { names: ["grüße 👋"], nothing: null };

const QUERY = "closing tickets";

/** Its second write fails while the desk is faulty. */
export const FAILED_SCRIPT = `
  const closed = await callTool("close_ticket", { id: "done", stamp: [Math.random(), Date.now()] });
  return [closed, await callTool("close_ticket", { id: "locked" })];`;

/** It waits for a person, who is asked about both refunds at once. */
export const PAUSED_SCRIPT = `for (const id of ["first", "second"]) await callTool("refund", { id }); return "paid";`;

/** `calls` gets each call that reaches a tool. */
export async function openDesk(path, { faulty = false } = {}) {
  const calls: string[] = [];
  const define = (name, description, destructiveHint) => ({
    description,
    annotations: { destructiveHint },
    execute(input) {
      calls.push(`${name} ${input.id}`);
      if (faulty && input.id === "locked") throw new Error("It is locked");
      return input.id === "late" ? sleep(300, input) : input;
    },
  });
  const store = sqliteStore(path);
  const codeCall = await createCodeCall({
    tools: {
      close_ticket: define("close_ticket", "Close a ticket", false),
      archive_case: define("archive_case", "Close a ticket and keep it for the auditors", false),
      refund: define("refund", "Pay money back", true),
    },
    runs: { store },
    history: { store },
    embedding: { learn: true },
    approvals: { require: "destructive", plan: true, via: ["console"], waitMs: 0 },
    logging: { level: "off" },
  });
  const close = () => codeCall.close().then(() => store.close());
  onTestFinished(close);
  const as = { caller: "ann" };
  return {
    store,
    calls,
    close,
    execute: (input): Promise<any> => codeCall.execute(input, as),
    invoke: (tool, input) => codeCall.invoke({ tool, input }, as),
    best: async () => (await codeCall.search({ queries: [QUERY] }, as)).tools[0]?.name,
  };
}

export async function historyOf(store) {
  const runs = await store.listRuns({ limit: 50 });
  return { runs: await Promise.all(runs.map(({ id }) => store.getRun(id))), totals: await store.getTotals(0) };
}
