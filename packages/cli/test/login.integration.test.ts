import { chmodSync, existsSync, readFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { eventually, homeForTest, mock } from "../../gateway/test/harness.js";
import { codecall, overStdio, serving } from "./command.js";
import { ROBOT, logInWithCommand, oauthServer } from "./logged-in-server.js";

async function scene(options?, fields = {}) {
  const server = await oauthServer(options);
  const place = homeForTest();
  place.configure({
    startup_wait: "50s",
    enable_code_execution: true,
    mcpServers: { notes: { url: server.url, ...fields } },
  });
  return { server, place };
}

async function gatewayIn(place, args = [], env?) {
  const client = await overStdio(place, args, {}, env);
  onTestFinished(() => client.close());
  const data = async (name, input): Promise<any> =>
    (await client.callTool({ name, arguments: input })).structuredContent;
  return {
    execute: (script) => data("codecall_execute", { script }),
    search: (query) => data("codecall_search", { queries: [query] }),
  };
}

/** A browser that only writes down its arguments. */
function browserIn(place) {
  const BROWSER = place.write("browser", `#!/bin/sh\nprintf '%s\\n' "$@" > "${place.home}/opened"\n`);
  chmodSync(BROWSER, 0o755);
  return {
    env: { BROWSER },
    opened: () => existsSync(join(place.home, "opened")) && readFileSync(join(place.home, "opened"), "utf8"),
  };
}

test("a running gateway says what to run, opens no browser, and follows a login, another user's and a logout", async () => {
  const { server, place } = await scene();
  const browser = browserIn(place);
  const { execute, search } = await gatewayIn(place, [], browser.env);
  const told =
    'The server "notes" is unavailable: it needs a login (HTTP 401). Ask the user to run `codecall login notes`.';
  expect((await search("add a note")).warnings).toContainEqual(
    expect.objectContaining({ type: "server_needs_login", message: told }),
  );
  expect(JSON.stringify(await execute("return notes.whoami({})"))).toContain("`codecall login notes`");
  expect(await codecall(place, ["doctor"])).toMatchObject({
    code: 1,
    stdout: expect.stringContaining("Run `codecall login notes`"),
  });

  const first = await logInWithCommand(place, "notes", { env: browser.env });
  expect(first).toMatchObject({ code: 0, stderr: "" });
  expect(first.stdout).toContain(
    `Logged in to "notes" at ${server.issuer}, asking for notes:read notes:write offline_access.`,
  );
  expect((await execute("return notes.whoami({})")).result).toEqual({ user: "ann" });
  expect(browser.opened()).toBe(false);

  server.user = "bob";
  const second = await logInWithCommand(place, "notes", { args: [], env: browser.env });
  await eventually(() => expect(browser.opened()).toBe(`${second.address}\n`));
  expect((await execute("return notes.whoami({})")).result).toEqual({ user: "bob" });

  expect((await codecall(place, ["logout", "notes"])).stdout).toBe(
    'Logged out of "notes". Its issuer has revoked the tokens.\n',
  );
  expect((await fetch(server.url, { headers: { authorization: `Bearer ${server.tokens.at(-2)}` } })).status).toBe(401);
  expect(await execute("await notes.add_note({ text: 'late' })")).toMatchObject({
    error: { message: expect.stringContaining("`codecall login notes`") },
    writes: [{ status: "failed" }],
  });
  expect((await codecall(place, ["logout", "notes"])).stdout).toBe('There is no login to "notes".\n');
});

test("removing a server logs out of it", async () => {
  const { place } = await scene();
  await logInWithCommand(place, "notes");
  const { stdout } = await codecall(place, ["remove", "notes"]);
  expect(stdout).toContain('Logged out of "notes". Its issuer has revoked the tokens.');
  expect(readdirSync(join(place.home, ".codecall/logins")).filter((name) => name.endsWith(".json"))).toEqual([]);
});

test.each([
  ["the system's lock", false],
  ["no such lock", true],
])("with %s, one refresh serves three gateways' parallel writes, each of which happens once", async (_, hidesLock) => {
  const { server, place } = await scene();
  await logInWithCommand(place, "notes");
  const hiding = place.write(
    "hide.cjs",
    `const Module = require("node:module"), load = Module._load;
     Module._load = function (name) { if (name === "fs-native-extensions") throw new Error("Not here"); return load.apply(this, arguments); };`,
  );
  const env = hidesLock ? { NODE_OPTIONS: `--require ${hiding}` } : {};
  const gateways = await Promise.all([0, 1, 2].map(() => gatewayIn(place, [], env)));
  await Promise.all(gateways.map(({ execute }) => execute("return notes.whoami({})")));
  for (const round of [1, 2, 3, 4]) {
    server.expireTokens();
    const script = (gateway) =>
      `await Promise.all([0, 1, 2, 3, 4].map((n) => notes.add_note({ text: "${round}.${gateway}." + n }))); return 1`;
    const results = await Promise.all(gateways.map(({ execute }, gateway) => execute(script(gateway))));
    expect(results.map(({ status }) => status)).toEqual(["ok", "ok", "ok"]);
  }
  expect(server.grants).toEqual(["authorization_code", ...Array(4).fill("refresh_token")]);
  expect([server.notes.length, new Set(server.notes).size]).toEqual([60, 60]);
});

test("a login by pasting outlives an issuer that is down, and its tokens are in no output and no other file", async () => {
  const { server, place } = await scene();
  const login = await logInWithCommand(place, "notes", { paste: true });
  expect(login).toMatchObject({ code: 0, stdout: expect.stringContaining("That is not this login's address") });
  const gateway = await serving(place, ["--log-level", "debug"]);
  onTestFinished(async () => void (await gateway.stop()));
  const exec = () => codecall(place, ["code", "exec", "--code", "return call_tool('notes', 'whoami', {})"]);
  const outputs = [login, await exec()];

  server.expireTokens();
  server.isIssuerDown = true;
  outputs.push(await exec(), await codecall(place, ["doctor", "-o", "json", "--log-level", "debug"]));
  expect(outputs[2].stdout).toContain("its login could not be renewed just now");
  server.isIssuerDown = false;
  outputs.push(await exec(), await codecall(place, ["doctor"]));
  expect([outputs[4].stdout, outputs[5].code]).toEqual([expect.stringContaining("ann"), 0]);

  await gateway.stop();
  const files = readdirSync(place.home, { recursive: true, withFileTypes: true }).filter(
    (file) => file.isFile() && !file.parentPath.endsWith("logins"),
  );
  const all = [
    JSON.stringify(outputs),
    gateway.log(),
    ...files.map((file) => readFileSync(join(file.parentPath, file.name), "latin1")),
  ].join();
  expect([server.tokens.length, server.tokens.filter((token) => all.includes(token))]).toEqual([4, []]);
});

test("a write that lacks a scope names the command for this config, and works after it", async () => {
  const server = await oauthServer({ announced: "notes:read" });
  const place = homeForTest();
  const config = [
    "--config",
    place.write("my work/mcp.json", { startup_wait: "50s", mcpServers: { notes: { url: server.url } } }),
  ];
  const args = ["--no-browser", ...config];
  await logInWithCommand(place, "notes", { args });
  const { execute } = await gatewayIn(place, config);
  const { error } = await execute("await notes.add_note({ text: 'a' })");
  expect(error.message).toContain(`Ask the user to run \`codecall --config '${config[1]}' login notes\``);
  expect((await logInWithCommand(place, "notes", { args })).stdout).toContain(
    "asking for notes:read notes:write offline_access",
  );
  expect((await execute("return notes.add_note({ text: 'a' })")).result).toEqual({ count: 1 });
});

test("client credentials need no login, and a mistake in another server's options stops only that one", async () => {
  const { server, place } = await scene();
  const mcpServers = {
    notes: { url: server.url, oauth: { ...ROBOT, clientSecret: "${SECRET}" } },
    odd: { url: server.url, oauth: { clientSecret: "x" } },
  };
  place.configure({ startup_wait: "50s", mcpServers });
  const env = { SECRET: ROBOT.clientSecret };
  const { execute } = await gatewayIn(place, [], env);
  expect((await execute("return notes.whoami({})")).result).toEqual({ user: "robot" });
  const { servers } = JSON.parse((await codecall(place, ["doctor", "-o", "json"], env)).stdout);
  expect(servers).toMatchObject([
    { state: "ready" },
    { state: "misconfigured", reason: expect.stringContaining("clientId") },
  ]);
  expect(server.grants).toEqual(["client_credentials"]);
  expect(await codecall(place, ["login", "notes"], env)).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/^Logged in/),
  });
});

test("a login that cannot be made says why", async () => {
  const { server, place } = await scene();
  const { url } = server;
  const port = Number(new URL(url).port);
  place.configure({
    mcpServers: {
      notes: { url },
      local: mock(),
      off: { url, disabled: true },
      plain: { url, oauth: false },
      taken: { url, oauth: { redirectUri: `http://127.0.0.1:${port}/back` } },
    },
  });
  for (const [args, code, words] of [
    [["note"], 2, 'has no server "note". Those with an address are: notes, plain, taken'],
    [["local"], 2, "is a command"],
    [["off"], 2, "is disabled"],
    [["plain"], 2, '"oauth": false'],
    [["taken"], 1, `port ${port} is in use`],
    [["notes", "--wait", "1"], 1, "did not end within 1 s"],
  ] as const)
    expect(await codecall(place, ["login", ...args])).toMatchObject({ code, stderr: expect.stringContaining(words) });
});
