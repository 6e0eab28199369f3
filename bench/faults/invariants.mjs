import { existsSync } from "node:fs";
import { sqliteStore } from "../../dist/stores/src/index.js";

/** The writes in a gateway's history, each with its run and its request. */
export async function readHistory(file) {
  if (!existsSync(file)) return [];
  const store = sqliteStore(file, { create: false });
  try {
    const writes = [];
    for (const { id: runId } of await store.listRuns({ limit: Infinity })) {
      const { steps } = await store.getRun(runId);
      for (const step of steps) if (step.write) writes.push({ ...step, runId, requestId: step.id.split(".")[0] });
    }
    return writes.sort((a, b) => a.at - b.at);
  } finally {
    store.close();
  }
}

/** Gives a round's violations. `ledger` has each write that reached the upstream server, made or refused. */
export function* violationsOf(round, ledger, history, count) {
  for (const detail of round.problems) yield { rule: "answered", detail };
  const owners = new Map();
  for (const id of round.plan.ids) {
    const lines = ledger.filter((line) => line.id === id);
    const made = lines.filter(({ done }) => done);
    if (made.length > 1) yield { rule: "at most once", detail: `${id} was made ${made.length} times` };
    if (made.length === 0 && round.complete) yield { rule: "ok is complete", detail: `${id} was never made` };

    const sent = new Map();
    for (const { at, args, key, done } of lines) {
      const input = JSON.stringify(args);
      const step = history.findLast((each) => each.input === input && each.at <= at);
      if (done && step?.status !== "done" && step?.status !== "unknown")
        yield { rule: "in the history", detail: `${id} was made, and the history has ${step?.status ?? "nothing"}` };
      if (!key || (owners.get(key) ?? id) !== id)
        yield { rule: "own key", detail: `${id} has ${key ? `the key of ${owners.get(key)}` : "no key"}` };
      owners.set(key, id);
      // A key belongs to a run and to arguments. A script's own second try is another write, with a key of its own.
      if (!step) continue;
      const request = step.requestId;
      const earlier = sent.get(step.runId) ?? [];
      const alike = earlier.filter((each) => each.input === input);
      const [first] = alike;
      if (first && alike.every((each) => each.request !== request)) {
        count("writes", "sent again on resume");
        if (alike.every((each) => each.key !== key))
          yield { rule: "same key", detail: `${id} was sent with ${first.key}, and then with ${key}` };
      } else if (!first && earlier.length > 0) count("writes", "sent again with other arguments");
      sent.set(step.runId, [...earlier, { input, key, request }]);
    }
    count("writes", "made", made.length);
  }
}
