import { expect, test } from "vitest";
import { onBothEngines, shared } from "./harness.js";
import { ok, runtimeError, toolError } from "./stubs.js";
import { ticketTools } from "./ticket-tools.js";

onBothEngines("common scripts under the default preset", (engine) => {
  const closed: string[] = [];
  const desk = shared({ engine, tools: ticketTools(closed) });
  /** The result, and the tools that were called for it. */
  const run = async (script) => {
    const { execute, events } = await desk();
    const outcome = await execute(script);
    const starts = events.splice(0).filter(({ type }) => type === "codecall:tool:call:start");
    return [outcome, starts.map(({ data }) => data.toolName)];
  };

  test("a fan-out fetches each customer once and joins the answers", async () => {
    const script = `
      const urgent = (await callTool("list_tickets", { priority: "high", status: "open" })).tickets;
      const wanted = Object.keys(Object.fromEntries(urgent.map(({ customerId }) => [customerId, true])));
      const customers = await parallel(wanted, (id) => callTool("get_customer", { id }));
      return urgent.map(({ id, customerId }) => [id, customers[wanted.indexOf(customerId)].name]);`;
    expect(await run(script)).toEqual([
      ok([
        ["T-1", "Acme Corp"],
        ["T-26", "Globex"],
        ["T-76", "Acme Corp"],
        ["T-101", "Globex"],
      ]),
      ["list_tickets", "get_customer", "get_customer"],
    ]);
  });

  test("120 records come in chunks that fit the tool, and not one by one", async () => {
    const inChunksOf = (size) => `
      const chunk = (_, page) => Array.from({ length: ${size} }, (_, n) => "T-" + (page * ${size} + n + 1));
      const chunks = Array.from({ length: Math.ceil(120 / ${size}) }, chunk);
      const all = (await parallel(chunks, (ids) => callTool("get_tickets", { ids }))).flatMap((page) => page.tickets);
      return [all.length, all.filter(({ status }) => status === "open").length];`;
    expect(await run(inChunksOf(50))).toEqual([ok([120, 80]), Array(3).fill("get_tickets")]);
    expect((await run(inChunksOf(60)))[0]).toEqual(
      toolError("get_tickets", "EXECUTION", 'Tool "get_tickets" execution failed'),
    );
    expect(await run(inChunksOf(1))).toEqual([runtimeError("parallel() is limited to 100 items"), []]);
    expect((await run(inChunksOf(2)))[0].error.message).toContain("[RAPID_ENUMERATION]");
  });

  test("pages are walked with for-of and a break", async () => {
    const script = `
      const totals = { open: 0, closed: 0 };
      let cursor;
      for (const _ of Array(10)) {
        const page = await callTool("list_tickets", { cursor });
        for (const { status } of page.tickets) totals[status] += 1;
        cursor = page.nextCursor;
        if (!cursor) break;
      }
      return totals;`;
    expect(await run(script)).toEqual([ok({ open: 80, closed: 40 }), Array(3).fill("list_tickets")]);
  });

  test("one bad record does not lose the others", async () => {
    const script = `
      const { tickets } = await callTool("get_tickets", { ids: ["T-59", "T-60", "T-61"] });
      return parallel(tickets, async ({ customerId }) => {
        const { data, error } = await callTool("get_customer", { id: customerId }, { throwOnError: false });
        return data?.name ?? error.code;
      });`;
    expect((await run(script))[0]).toEqual(ok(["Globex", "EXECUTION", "Acme Corp"]));
  });

  test("nothing after an early return runs", async () => {
    const closeIfOpen = (id) => `
      if ((await callTool("get_ticket", { id: "${id}" })).status !== "open") return "left alone";
      return callTool("close_ticket", { id: "${id}" });`;
    expect(await run(closeIfOpen("T-3"))).toEqual([ok("left alone"), ["get_ticket"]]);
    expect((await run(closeIfOpen("T-1")))[0]).toEqual(ok({ id: "T-1", status: "closed" }));
    expect(closed).toEqual(["T-1"]);
  });
});
