import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { expect, test } from "vitest";
import { onBothEngines, shared } from "./harness.js";
import { ledger } from "./runs-tools.js";

const step = fc.record({
  tool: fc.constantFrom("mail", "mail", "look"),
  faults: fc.array(fc.constantFrom("refuse", "refuse", "drop"), { maxLength: 2 }),
  delayMs: fc.nat(3),
  onError: fc.constantFrom("throw", "ignore", "retry"),
});
const attempt = fc.record({
  cancelAtCall: fc.option(fc.integer({ min: 1, max: 6 })),
  throwsAfterChain: fc.option(fc.nat(2)),
  reversed: fc.boolean(),
  answer: fc.constantFrom("allow", "allow", "allow-tool", "decline"),
});
const chains = fc.array(fc.array(step, { minLength: 1, maxLength: 4 }), { minLength: 1, maxLength: 4 });

/** A retry is only for a failure that is known to have had no effect, or one that the journal itself must hold back. */
function scriptOf(plan, { throwsAfterChain, reversed }) {
  const steps = plan.map((chain, c) => chain.map(({ tool, onError }, s) => ({ id: `${c}.${s}`, tool, onError })));
  return `const chains = ${JSON.stringify(reversed ? steps.toReversed() : steps)};
    await Promise.all(chains.map(async (chain, index) => {
      for (const { id, tool, onError } of chain) {
        await callTool(tool, { id }).catch((error) => {
          if (onError === "throw") throw error;
          if (onError === "retry" && /locked|not sent again|declined/.test(error.message)) return callTool(tool, { id });
        });
      }
      if (index === ${throwsAfterChain}) throw new Error("bug");
    }));
    return Array(9000).fill("too long, so that the run is always kept")`;
}

onBothEngines("random scripts, failures, approvals, cancellations and resumes", (engine) => {
  const { tools, effects, faults, hooks, reset } = ledger();
  let answer;
  const approvals = { require: ({ input }) => input.id.endsWith(".1"), ask: () => answer };
  const desk = shared({ engine, tools, approvals, vm: { preset: "full", maxParallel: 2 } });

  test("never run a write twice, report each truly, and in the end run every one that is not unknown", async () => {
    const { execute } = await desk();
    const seen = { resumes: 0, unknown: 0, cancelled: 0 };
    const property = fc.asyncProperty(
      chains,
      fc.array(attempt, { minLength: 1, maxLength: 4 }),
      async (plan, attempts) => {
        reset();
        const steps = new Map(plan.flatMap((chain, c) => chain.map((each, s) => [`${c}.${s}`, each])));
        for (const [id, each] of steps) faults.set(id, [...each.faults]);
        let last;
        for (const each of attempts) {
          const controller = new AbortController();
          let calls = 0;
          answer = each.answer;
          hooks.onCall = async (id) => {
            if (++calls === each.cancelAtCall) controller.abort();
            await sleep(steps.get(id).delayMs);
          };
          last = await execute(scriptOf(plan, each), { resume: last?.runId }, { signal: controller.signal });
          const having = (...wanted) =>
            last.writes.filter(({ status }) => wanted.includes(status)).map(({ input }) => input.id);
          expect(effects).toEqual([...new Set(effects)]);
          expect(effects).toEqual(expect.arrayContaining(having("done")));
          expect(having("done", "unknown")).toEqual(expect.arrayContaining(effects));
          seen.resumes++;
          seen.unknown += having("unknown").length;
          seen.cancelled += Number(controller.signal.aborted);
        }

        faults.clear();
        answer = "allow";
        hooks.onCall = async () => {};
        const tolerant = plan.map((chain) => chain.map((each) => ({ ...each, onError: "ignore" })));
        const { writes } = await execute(`${scriptOf(tolerant, {})} // edited`, { resume: last.runId });
        const unknown = writes.filter(({ status }) => status === "unknown").map(({ input }) => input.id);
        expect(effects).toEqual([...new Set(effects)]);
        expect(new Set([...effects, ...unknown])).toEqual(
          new Set([...steps.keys()].filter((id) => steps.get(id).tool === "mail")),
        );
      },
    );
    await fc.assert(property, { seed: 20_261_225, numRuns: Number(process.env.PROPERTY_RUNS ?? 25) });
    expect(Math.min(...Object.values(seen))).toBeGreaterThan(4);
  });
});
