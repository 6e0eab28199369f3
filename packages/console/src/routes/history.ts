import type { ConsoleBackend } from "#gateway";
import { Hono } from "hono";
import { HTTPException } from "hono/http-exception";
import { z } from "zod";
import type { RunStatus, RunsPage, Totals } from "../contract.js";
import { checked } from "../input.js";

const PAGE_RUNS = 50;
const STATUSES = ["ok", "failed", "cancelled", "paused", "running", "interrupted"] satisfies RunStatus[];
const NO_TOTALS: Totals = { hours: [], tools: [], chars: { script: 0, results: 0, returned: 0 } };

const time = z
  .string()
  .regex(/^\d{1,15}$/, "expected milliseconds since 1970")
  .transform(Number);
const words = z
  .string()
  .max(500)
  .refine((text) => !text.includes("\0"), "expected text without NUL");

const listSchema = z
  .strictObject({
    text: words,
    tool: words,
    status: z
      .string()
      .transform((names) => names.split(","))
      .pipe(z.array(z.enum(STATUSES))),
    unknownWrites: z.stringbool(),
    since: time,
    until: time,
    after: z
      .string()
      .regex(/^\d{1,15}:./, "expected the `next` of an earlier page")
      .transform((cursor) => ({ startedAt: Number.parseInt(cursor), id: cursor.slice(cursor.indexOf(":") + 1) })),
  })
  .partial();

export function historyRoutes({ history }: ConsoleBackend): Hono {
  return new Hono()
    .get("/runs", async (context) => {
      const { status: statuses, ...filter } = checked(listSchema, context.req.query());
      // One more than a page tells whether there is another.
      const found = (await history()?.listRuns({ ...filter, statuses, limit: PAGE_RUNS + 1 })) ?? [];
      const last = found.length > PAGE_RUNS ? found[PAGE_RUNS - 1] : undefined;
      const page: RunsPage = { runs: found.slice(0, PAGE_RUNS), next: last && `${last.startedAt}:${last.id}` };
      return context.json(page);
    })
    .get("/runs/:id", async (context) => {
      const run = await history()?.getRun(context.req.param("id"));
      if (!run) throw new HTTPException(404, { message: "The history has no such run. It may have been dropped" });
      return context.json(run);
    })
    .get("/totals", async (context) => {
      const { since } = checked(z.strictObject({ since: time }), context.req.query());
      return context.json((await history()?.getTotals(since)) ?? NO_TOTALS);
    });
}
