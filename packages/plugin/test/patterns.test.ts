import { describe, expect, onTestFinished, test, vi } from "vitest";
import { onBothEngines, shared, start } from "./harness.js";
import { ok, runtimeError, stub } from "./stubs.js";

const DESCRIPTIONS = {
  EXFIL_LIST_SEND: "List/query followed by send/export (potential exfiltration)",
  RAPID_ENUMERATION: "Rapid enumeration of resources (same operation called too many times in 5s)",
  CREDENTIAL_EXFIL: "Credential access followed by external operation",
  BULK_OPERATION: "Bulk/batch operation detected",
  DELETE_AFTER_ACCESS: "Delete operation after data access (potential cover-up)",
};
const stoppedBy = (id) => runtimeError(`Suspicious pattern detected: ${DESCRIPTIONS[id]} [${id}]`);

/** A name is a call of that tool, and a number moves the server's clock on by that many milliseconds. */
const scriptOf = (steps) =>
  steps
    .map((step) => (typeof step === "number" ? `callTool("skip", { ms: ${step} })` : `callTool("${step}", {})`))
    .map((call) => `await ${call};\n`)
    .join("") + 'return "done";';

onBothEngines("suspicious patterns", (engine) => {
  const ran: string[] = [];
  const names =
    "ping get_user list_users send_mail mail.send delete_user rotate_token call_webhook bulk-edit bulk_edit export_all";
  const tools = [
    ...names.split(" ").map((name) => stub(name, {}, () => ran.push(name))),
    stub("skip", {}, ({ ms }) => void vi.setSystemTime(Date.now() + ms)),
  ];
  const findings = (events) =>
    events
      .splice(0)
      .filter(({ type }) => type === "codecall:security:suspicious-pattern")
      .map(({ data }) => `${data.pattern} ${data.blocked ? "blocked" : "noted"}`);

  describe("by default", () => {
    const desk = shared({ engine, tools });
    const run = async (script) => {
      const { execute } = await desk();
      vi.useFakeTimers({ toFake: ["Date"] });
      onTestFinished(() => void vi.useRealTimers());
      ran.length = 0;
      return execute(script);
    };

    test.each([
      ["EXFIL_LIST_SEND", ["list_users", 4999, "send_mail"]],
      ["CREDENTIAL_EXFIL", ["rotate_token", 9999, "call_webhook"]],
      ["DELETE_AFTER_ACCESS", ["get_user", 29_999, "delete_user"]],
      ["BULK_OPERATION", ["bulk-edit"]],
      ["BULK_OPERATION", ["export_all"]],
      ["EXFIL_LIST_SEND", ["get_user", "export_all"]],
      ["DELETE_AFTER_ACCESS", ["desk:get_user", "desk:delete_user"]],
    ])("%s stops %j before its last call", async (id, steps) => {
      expect(await run(scriptOf(steps))).toEqual(stoppedBy(id));
      expect(ran).toHaveLength(steps.length === 1 ? 0 : 1);
    });

    test.each([
      [["list_users", 5000, "send_mail"]],
      [["rotate_token", 10_000, "call_webhook"]],
      [["get_user", 30_000, "delete_user"]],
      [["send_mail", "delete_user", "call_webhook", "get_user", "rotate_token"]],
      [["bulk_edit"]],
    ])("nothing stops %j", async (steps) => {
      expect(await run(scriptOf(steps))).toEqual(ok("done"));
    });

    test("31 calls of one tool go through, and the 32nd within five seconds does not", async () => {
      const fanOut = "await parallel(Array(31).fill(0), () => callTool('ping', {}));";
      expect(await run(fanOut + scriptOf([5000, "ping"]))).toEqual(ok("done"));
      expect(await run(fanOut + scriptOf([4999, "ping"]))).toEqual(stoppedBy("RAPID_ENUMERATION"));
      expect(ran).toHaveLength(31);
    });

    test.each([
      ["{ limit: 1000 }", true],
      ["{ limit: 5, year: 2031 }", true],
      ["{ q: '*' }", true],
      ["{ mode: 'no-limit' }", true],
      ["{ limit: 999 }", false],
      ["{ year: 2031, limit: 5 }", false],
      ["{ q: 'a*' }", false],
    ])("the input %s is a bulk operation: %s", async (input, bulk) => {
      expect(await run(`await callTool('ping', ${input}); return 1;`)).toEqual(
        bulk ? stoppedBy("BULK_OPERATION") : ok(1),
      );
    });

    test("a failed call and a namespace count, and no catch helps", async () => {
      const script = `await callTool('get_nothing', {}, { throwOnError: false });
        try { await mail.send({}, { throwOnError: false }); } catch { return 'caught'; } finally { await callTool('ping', {}); }`;
      expect(await run(script)).toEqual(stoppedBy("EXFIL_LIST_SEND"));
      expect(ran).toEqual([]);
    });

    test("the work goes through in two scripts, or with invoke", async () => {
      await run(scriptOf(["get_user"]));
      expect(await run(scriptOf(["delete_user"]))).toEqual(ok("done"));
      expect((await (await desk()).invoke("bulk-edit", { q: "*" })).isError).toBeUndefined();
    });
  });

  const everything = scriptOf(["get_user", "send_mail", "send_mail", "delete_user"]);

  test.each([
    ["audit", ["EXFIL_LIST_SEND noted", "DELETE_AFTER_ACCESS noted"]],
    ["off", []],
  ])("%s lets the script go on", async (patterns, expected) => {
    const { execute, events } = await start({ engine, tools, vm: { patterns } });
    expect([await execute(everything), findings(events)]).toEqual([ok("done"), expected]);
  });

  describe("an object", () => {
    const calls: any[] = [];
    const patterns = {
      default: "audit",
      rules: { BULK_OPERATION: "off", DELETE_AFTER_ACCESS: "block" },
      allow: [["get_user", "delete_user"]],
      custom: [
        { id: "LATE", description: "Late", test: ({ input }) => input.late && Promise.reject(new Error("no answer")) },
        {
          id: "NOTED",
          description: "Noted",
          test: (call, history) => (calls.push([call, [...history]]), call.input.note),
        },
        {
          id: "BIG",
          description: "Too much",
          action: "block",
          test: ({ input }) => input.amount && input.amount.toFixed() > 100,
        },
      ],
    };
    const desk = shared({ engine, tools, vm: { patterns } });
    const run = async (script) => {
      const { execute, events } = await desk();
      return [await execute(script), findings(events)];
    };
    const tooMuch = [runtimeError("Suspicious pattern detected: Too much [BIG]"), ["BIG blocked"]];

    test("chooses for each pattern, and allows a pair and no other", async () => {
      expect(await run(everything)).toEqual([ok("done"), ["EXFIL_LIST_SEND noted"]]);
      expect(await run(scriptOf(["bulk-edit"]))).toEqual([ok("done"), []]);
      expect(await run(scriptOf(["get_user", "list_users", "delete_user"]))).toEqual([
        stoppedBy("DELETE_AFTER_ACCESS"),
        ["DELETE_AFTER_ACCESS blocked"],
      ]);
    });

    test("adds an operator's own, which see the call and the earlier ones", async () => {
      expect(await run("await mail.send(); await callTool('ping', { note: true }); return 1;")).toEqual([
        ok(1),
        ["NOTED noted"],
      ]);
      const at = expect.any(Number);
      expect(calls.at(-1)).toEqual([{ tool: "ping", input: { note: true }, at }, [{ tool: "mail.send", at }]]);
      expect(await run("await callTool('ping', { amount: 101 });")).toEqual(tooMuch);
    });

    test("counts a test that throws or gives a promise as a match", async () => {
      expect(await run("await callTool('ping', { late: true }); return 1;")).toEqual([ok(1), ["LATE noted"]]);
      expect(await run("await callTool('ping', { amount: 'one' });")).toEqual(tooMuch);
    });
  });

  test("without a default, the built-in patterns stay as the preset has them, and one's own block", async () => {
    const custom = [{ id: "PING", description: "Pinged", test: ({ tool }) => tool === "ping" }];
    const { execute, events } = await start({ engine, tools, vm: { preset: "full", patterns: { custom } } });
    expect((await execute(scriptOf(["get_user", "send_mail", "ping"]))).status).toBe("runtime_error");
    expect(findings(events)).toEqual(["EXFIL_LIST_SEND noted", "PING blocked"]);
  });
});
