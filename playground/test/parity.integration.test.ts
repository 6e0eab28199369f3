import { countTokens } from "gpt-tokenizer/encoding/o200k_base";
import { beforeAll, expect, test } from "vitest";
import { SAMPLE_ARGUMENTS } from "../src/example/requests.ts";
import { SCENARIOS } from "../src/example/scenarios.ts";
import { nodeServer } from "./node-server.ts";
import { useSite, type Visitor } from "./visitor.ts";

const site = useSite();
let visitor: Visitor;
beforeAll(async () => void (visitor = await site.visit()));

const mentions = (text: string) => ({ message: expect.stringContaining(text) });
const withoutRunId = (result: any) => ({ ...result, runId: typeof result.runId });

/** Two servers may agree and both be wrong, so each scenario is also held to what it is there to show. */
const EXPECTED: Record<string, object> = {
  "A first script": { status: "ok", result: { subject: "Charged twice", from: "Halcyon Foods" }, logs: ["Read T-7"] },
  "Fan-out": {
    status: "ok",
    result: ["Halcyon Foods", "Nimbus Labs", "Orchard Press"].map((name) => ({ name, urgent: 2 })),
  },
  Paging: { status: "ok", result: { open: 90, closed: 30 } },
  "Partial success": {
    status: "ok",
    result: [{ customer: "Orchard Press" }, { problem: "Nothing has the id C-9." }, { customer: "Nimbus Labs" }],
  },
  "CSV and HTML": { status: "ok", result: { "Halcyon Foods, Ltd": 120, "Nimbus Labs": 0, "Orchard Press": 0 } },
  "A refused script": { status: "illegal_access", error: mentions("fetch is disabled") },
  "A suspicious pattern": { status: "runtime_error", error: mentions("[EXFIL_LIST_SEND]") },
  "A limit": { status: "runtime_error", error: mentions("Maximum tool call limit exceeded (20)") },
  "An approval": { status: "ok", result: [{ euros: 120 }, { euros: 45 }] },
  "A plan": { status: "ok", result: ["T-7", "T-9", "T-22"] },
  "Fix and continue": { status: "tool_error", writes: [{ status: "done" }, { status: "done" }, { status: "failed" }] },
};

test("there are eleven scenarios", () => {
  expect(SCENARIOS.map(({ title }) => title)).toEqual(Object.keys(EXPECTED));
});

test.for(SCENARIOS)("$title gives what the Node server gives", async ({ title, preset, script, fix }) => {
  const node = await nodeServer({ preset });
  const onNode = await node.call("execute", { script });
  await visitor.play(title);
  if (title === "An approval") await visitor.press("Allow");
  if (title === "A plan") {
    expect((await visitor.page.getByRole("dialog").innerText()).match(/refund_customer \{/g)).toHaveLength(3);
    await visitor.press("Allow");
  }
  const inBrowser = await visitor.result();
  expect(inBrowser).toMatchObject(EXPECTED[title]!);
  expect(withoutRunId(inBrowser)).toEqual(withoutRunId(onNode));
  expect(await visitor.status()).toBe(onNode.status);
  if (!fix) return;

  await visitor.press("Fix it and resume");
  const resumed = await visitor.result();
  expect(resumed).toEqual(await node.call("execute", { script: fix, resume: onNode.runId }));
  expect(resumed.result["C-3"]).toEqual({ emailNumber: 3 });
  expect(await visitor.region("Timeline").getByText("replayed", { exact: true }).count()).toBe(2);
});

test("a declined approval makes no call, as on Node", async () => {
  const { script } = SCENARIOS.find(({ title }) => title === "An approval")!;
  const onNode = await (await nodeServer({ decision: "decline" })).call("execute", { script });
  await visitor.play("An approval");
  expect(await visitor.page.getByRole("dialog").innerText()).toContain(
    'refund_customer {"customerId":"C-2","euros":45}',
  );
  await visitor.press("Decline");
  const inBrowser = await visitor.result();
  expect(inBrowser.error.code).toBe("APPROVAL_DECLINED");
  expect(withoutRunId(inBrowser)).toEqual(withoutRunId(onNode));
  expect(await visitor.region("Timeline").innerText()).toContain("0 calls, 2 declined");
  expect(await visitor.region("Timeline").innerText()).not.toContain("replayed");
});

test("the other five meta-tools answer as on Node", async () => {
  const node = await nodeServer();
  await visitor.play("A first script");
  await visitor.status();
  // A search hit shows what the caller has seen a tool return.
  await node.call("execute", { script: SCENARIOS[0]!.script });
  for (const [name, args] of Object.entries(SAMPLE_ARGUMENTS)) {
    await visitor.choose("Tool", name);
    await visitor.press("Run");
    const inBrowser = await visitor.result();
    expect(inBrowser, name).toEqual(await node.call(name, args));
    expect(Object.values(inBrowser)[0], name).not.toHaveLength(0);
  }
});

test("scripts that need more of the engine give what they give on Node, without shared memory", async () => {
  expect(await visitor.page.evaluate(() => typeof SharedArrayBuffer)).toBe("undefined");
  const node = await nodeServer();
  await visitor.play("A first script");
  await visitor.status();
  const scripts = [
    'return [getTool("get" + "_customer"), getTool("empty_outbox") ?? "none"];',
    "const since = Date.now(); while (Date.now() - since < 50); return Date.now() - since >= 50;",
    'const n: number = 2; await new Promise<void>((go) => setTimeout(go, 5)); return new URL("https://a.test/b").pathname + n;',
    'await invoice.create({ title: "March" }); return invoice.list();',
    "const down = (n) => (n ? 1 + down(n - 1) : 0); return down(300);",
    "const down = () => 1 + down(); try { down(); } catch { return 'caught'; }",
  ];
  for (const script of scripts) {
    const inBrowser = await visitor.run(script);
    expect(inBrowser, script).toEqual(await node.call("execute", { script }));
    expect(inBrowser.status, script).toBe("ok");
  }
});

test("Capabilities shows the Node server's listing, the reasons, and its real count of tokens", async () => {
  const tokens = (tools: { name: string; description?: string; inputSchema: object }[]) =>
    countTokens(
      JSON.stringify(tools.map(({ name, description, inputSchema }) => ({ name, description, inputSchema }))),
    );
  const shown = async (name: string) =>
    Number((await visitor.page.getByRole("status", { name }).innerText()).replace(",", ""));
  const row = (name: string) => visitor.page.getByRole("row", { name }).innerText();
  const listedNames = () => visitor.region("What the model sees").locator("summary").allTextContents();

  await visitor.play("A first script");
  await visitor.status();
  await visitor.openTab("Capabilities");
  const listed = await (await nodeServer()).listed();
  expect((await listedNames()).sort()).toEqual(listed.map(({ name }) => name).sort());
  // The order of a schema's keys can move a count by a token or two.
  expect(Math.abs((await shown("With CodeCall")) - tokens(listed))).toBeLessThan(10);
  expect(await row("get_ticket")).toMatch(/Hidden\s+It is hidden by codecall_only mode\s+Usable/);
  expect(await row("empty_outbox")).toMatch(/Not usable\s+It sets enabledInCodeCall: false/);

  await visitor.choose("Mode", "codecall_opt_in");
  const optIn = await (await nodeServer({ mode: "codecall_opt_in" })).listed();
  await expect.poll(async () => (await listedNames()).sort()).toEqual(optIn.map(({ name }) => name).sort());
  expect(await row("close_ticket")).toMatch(/Listed\s+Not usable\s+It does not set enabledInCodeCall: true/);
  expect(await shown("With CodeCall")).toBeGreaterThan(await shown("Without CodeCall"));
  expect(await visitor.region("Tokens").innerText()).toContain("more on every request");
});
