import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { checkUp, declareTools, loadConfig, openGateway, openHistory } from "#gateway";
import { describe, expect, onTestFinished, test } from "vitest";
import { eventually, homeForTest, mock, shared, start } from "./harness.js";

const sandbox = { engine: "quickjs" };
const rules = [
  { tools: "a.crash", action: "deny" },
  { tools: ["a.refuse", "a.trows"], action: "allow" },
  { tools: "a.ping", action: "ask" },
  { tools: "a.cra*", action: "allow" },
  { tools: ["secret.*", "off.drop"], action: "deny" },
  { tools: "down.drop", action: "deny" },
];
const mcpServers = {
  a: mock("--marked", { read_only_tools: ["work*", "a.garble"] }),
  secret: mock("--slow"),
  down: mock("--dies", { read_only_tools: ["query"] }),
  off: mock("", { enabled: false }),
};

describe("a gateway with rules", () => {
  const gateway = shared({
    mcpServers,
    enable_code_execution: true,
    codecall: { sandbox, approvals: { require: "writes", rules } },
  });

  test("never names a server whose tools are all denied, also while it starts", async () => {
    const { client, gateway: running } = await gateway();
    const offer = async () => (await client.listTools()).tools[0].description!.split("Apps: ")[1];
    expect(await offer()).toBe("a, down.");
    await running.upstreams.connect();
    expect(await offer()).toBe("a, down.");
    expect(client.getInstructions()).toContain("servers: a, down.");
  });

  test.each(["crash", "redraw"])("hides the denied tool %s everywhere", async (name) => {
    const { search, call, invoke, execute, run, seen, gateway: running } = await gateway();
    const tool = `a.${name}`;
    expect((await search(name)).tools.map((hit) => hit.name)).not.toContain(tool);
    expect((await call("codecall_describe", { toolNames: [tool] })).structuredContent.notFound).toEqual([tool]);
    expect((await invoke(tool)).content[0].text).toContain("is not available");
    expect((await execute(`await ${tool}({})`)).error.code).toBe("ACCESS_DENIED");
    expect((await execute("return Object.keys(a)")).result).not.toContain(name);
    expect((await run(`call_tool("a", "${name}", {}).error.code`)).value).toBe("ACCESS_DENIED");
    expect((await declareTools(running, [])).text).not.toContain(name);
    expect(seen("called")).not.toContain(name);
  });

  test("lets query call what read_only_tools names, unless the server says that it writes", async () => {
    const { call, home } = await gateway();
    const query = async (script) => (await call("codecall_query", { script })).structuredContent;
    expect(await query("return a.work({ id: 1, ms: 0 })")).toEqual({ status: "ok", result: { id: 1 } });
    expect((await query("return a.work_hard({})")).error.code).toBe("NOT_READ_ONLY");
    expect((await query("return a.ping({})")).error.code).toBe("APPROVAL_UNAVAILABLE");
    const history = openHistory(join(home, ".codecall"))!;
    onTestFinished(() => history.close());
    await eventually(async () =>
      expect(await history.listRuns({ tool: "a.work" })).toMatchObject([{ metaTool: "query" }]),
    );
  });

  test("says what each tool will get, and warns only of what surely does nothing", async () => {
    const { gateway: running, host } = await gateway();
    const checkup = await checkUp(running, host);
    const ruleOf = Object.fromEntries(checkup.rules.map(({ tool, action, why }) => [tool, `${action}: ${why}`]));
    expect(ruleOf).toMatchObject({
      "a.crash": "deny: by rules[0]",
      "a.refuse": "allow: by rules[1]",
      "a.ping": "ask: by rules[2]",
      "a.work": "allow: read-only",
      "a.work_hard": 'ask: by require "writes"',
      "a.pay": "ask: needs a person, by its _meta",
      "a.redraw": "deny: not for a model, by its _meta",
      "secret.ping": "deny: by rules[4]",
    });
    expect(checkup.warnings).toEqual([
      'codecall.approvals.rules[1]: "a.trows" matches no tool. A tool\'s name is <server>.<tool>',
      'codecall.approvals.rules[3]: "a.cra*" decides nothing, since earlier rules match all its tools. The first match wins',
    ]);
    expect(checkup.servers.flatMap(({ warnings }) => warnings)).toEqual([
      '"work*" in the list of read-only tools has no effect on "work_hard", for which the server says readOnlyHint: false',
      '"a.garble" in the list of read-only tools matches no tool. Name a tool without its server',
    ]);
  });
});

test("a mode that lists tools directly neither lists nor calls a denied one", async () => {
  const codecall = { sandbox, mode: "metadata_driven", approvals: { rules } };
  const { listed, call, seen, gateway, host } = await start({ mcpServers: { a: mock("--marked") }, codecall });
  expect(await listed()).toContain("a_echo");
  expect((await listed()).filter((name) => /crash|redraw/.test(name))).toEqual([]);
  const answerTo = async (name) => JSON.stringify(await call(name, {}).catch(String)).replaceAll(name, "");
  for (const name of ["a_crash", "a.crash", "a:a.crash", "a.redraw"]) {
    expect(await answerTo(name)).toContain("not found");
  }
  expect(seen("called")).toEqual([]);
  expect((await checkUp(gateway, host)).warnings.at(-1)).toContain("codecall.mode lists 2 tool(s) that need approval");
});

test("a tool's _meta is obeyed with no approvals in the config, under a preset of the reference", async () => {
  const codecall = { sandbox, vm: { preset: "secure" } };
  const { connect, execute } = await start({ mcpServers: { a: mock("--marked") }, codecall });
  expect((await execute("return await callTool('a.redraw', {});")).error.code).toBe("ACCESS_DENIED");
  const client = await connect({ capabilities: { elicitation: {} } });
  const asked: string[] = [];
  client.setRequestHandler("elicitation/create", ({ params }) => (asked.push(params.message), { action: "decline" }));
  const script = "return await callTool('a.pay', {});";
  const { structuredContent }: any = await client.callTool({ name: "codecall_execute", arguments: { script } });
  expect(structuredContent.error.code).toBe("APPROVAL_DECLINED");
  expect(asked).toEqual([expect.stringContaining("a.pay")]);
});

test("query goes when scripts are switched off", async () => {
  const { listed, call } = await start({ mcpServers: {}, enable_code_execution: false, codecall: { sandbox } });
  expect(await listed()).toEqual(["codecall_search", "codecall_describe", "codecall_invoke"]);
  expect((await call("codecall_query", { script: "return 1" })).content[0].text).toContain("is disabled");
});

describe("the config's approvals", () => {
  const rule = { tools: "a.*", action: "deny" };
  function load(config, name?) {
    const place = homeForTest();
    const text = JSON.stringify({ mcpServers: {}, ...config }, undefined, 1);
    const file = name ? place.write(name, text) : void place.configure(text);
    return loadConfig(file, { home: place.home, environment: {} });
  }

  test.each([
    [{ approvals: { rules: [rule] } }, ":3:2: approvals: approvals have no effect here"],
    [{ approvals: { require: "writes" } }, ":3:2: approvals: approvals have no effect here"],
    [{ aprovals: { via: ["console"] } }, ":3:2: aprovals: approvals have no effect here"],
    [{ rules: [rule] }, ":3:2: rules: approvals have no effect here"],
    [{ rules: [{ tool: "a.x", action: "ask" }] }, ":3:2: rules: approvals have no effect here"],
    [{ codeCall: { approvals: { require: "writes" } } }, ":3:2: codeCall: approvals have no effect here"],
    [{ mcpServers: { a: { command: "x", rules: [rule] } } }, ":5:4: mcpServers.a.rules: approvals have no effect"],
    [{ codecall: { rules: [rule] } }, /:4:3: codecall.rules: .*did you mean .*approvals.rules/],
    [{ codecall: { aprovals: { rules: [] } } }, /:4:3: codecall.aprovals: .*did you mean approvals/],
    [
      { codecall: { approvals: { rules: [{ ...rule, action: "block" }] } } },
      ":8:6: codecall.approvals.rules[0].action",
    ],
    [{ codecall: { approvals: { rules: [], via: "console" } } }, ":6:4: codecall.approvals.via"],
    [{ codecall: { approvals: { rules: [], waitMs: "30s" } } }, ":6:4: codecall.approvals.waitMs"],
  ])("refuses %j, and names the line", (config, message) => {
    expect(() => load(config)).toThrow(message);
  });

  test("leaves alone another program's rules", () => {
    const foreign = { rules: ["Be brief"], approvals: { mode: "auto" }, permissions: [{ tool: "x", action: "ask" }] };
    expect(load(foreign).unread).toEqual(["rules", "approvals", "permissions"]);
  });

  test("take null for a field that is not set", () => {
    const { codecall } = load({ codecall: { query: null, approvals: { require: "writes", waitMs: null } } });
    expect([codecall.query, codecall.approvals]).toEqual([true, { require: "writes", rules: [], command: "codecall" }]);
  });

  test("tell the user the command that reaches this config", () => {
    expect(load({}).codecall.approvals).toEqual({ rules: [], command: "codecall" });
    expect(load({ codecall: { approvals: { rules: [], command: "cc" } } }).codecall.approvals?.command).toBe("cc");
  });

  test.skipIf(process.platform === "win32")("quote its path for a shell", () => {
    const { codecall, file } = load({}, "Ann's $HOME `x` files/mcp.json");
    const words = execFileSync("sh", ["-c", `printf '%s\\n' ${codecall.approvals?.command}`], { encoding: "utf8" });
    expect(words).toBe(`codecall\n--config\n${file}\n`);
  });

  const approvals = { require: "writes", via: ["console"] };

  test("keep runs in the file for the console, also where they would be off", async () => {
    const codecall = { sandbox, approvals, runs: false, vm: { preset: "secure" } };
    const { gateway, home } = await start({ mcpServers: {}, codecall });
    expect(gateway.storage.places.runs).toBe(join(home, ".codecall/runs.db"));
    expect(gateway.config.warnings).toContain(
      "codecall.runs is false, but runs are kept, since approvals.via has the console",
    );
  });

  test("stop the gateway if the console could reach no run", async () => {
    const config = load({ data_dir: "mcp_config.json", codecall: { approvals } });
    await expect(openGateway(config)).rejects.toThrow(/:7:4: codecall.approvals.via: the console needs runs in SQLite/);
  });
});
