import { chmodSync, existsSync, readFileSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { startIssuer } from "../../../examples/production/issuer.mjs";
import { codecall, launch, serving } from "../../cli/test/command.js";
import { eventually, homeForTest, isAlive } from "../../gateway/test/harness.js";
import { startRedis } from "../../host/test/redis-server.js";
import { httpClient } from "../../host/test/support.js";
import { configWith, connectClient, launchConsole } from "./scene.ts";

const MOVE = 'return files.move_file({ source: "a", destination: "b" })';

async function ask({ origin, key }, path: string, body?: object) {
  const init = {
    method: body ? "POST" : "GET",
    headers: { authorization: `Bearer ${key}` },
    body: JSON.stringify(body),
  };
  const response = await fetch(origin + path, init);
  return { status: response.status, ...(await response.json()) };
}

async function start(place, args?: string[], env?: object) {
  const running = await launchConsole(place.home, args, env);
  onTestFinished(running.stop);
  return running;
}

async function approveOne(running) {
  const [{ id }] = (await ask(running, "/api/questions")).questions;
  expect(await ask(running, `/api/questions/${id}/answer`, { verdict: "allow" })).toMatchObject({
    outcome: "recorded",
  });
}

describe("codecall console", () => {
  test("with no config it starts on loopback, says why it has no servers, and makes no file", async () => {
    const place = homeForTest();
    const running = await start(place);
    expect(running.origin).toMatch(/^http:\/\/127\.0\.0\.1:\d+$/);
    expect(await ask(running, "/api/servers")).toEqual({ status: 200, kind: "none", why: "no-config" });
    expect(await ask(running, "/api/runs")).toEqual({ status: 200, runs: [] });
    expect(readdirSync(place.home)).toEqual([]);
  });

  test.runIf(process.platform === "linux")("the browser is given a ticket, and not the key", async () => {
    const place = homeForTest();
    const browser = place.write("browser", '#!/bin/sh\necho "$1" > "$HOME/opened"\n');
    chmodSync(browser, 0o755);
    const running = await start(place, [], { BROWSER: browser });
    const ticket = await eventually(
      () => /^http:\S+\/#ticket=(\S+)\n/.exec(readFileSync(join(place.home, "opened"), "utf8"))[1],
    );
    expect(ticket).not.toBe(running.key);
    expect(await ask({ origin: running.origin, key: "" }, "/api/key", { ticket })).toEqual({
      status: 200,
      key: running.key,
    });
  });

  test("a wrong flag names its cause", async () => {
    const place = homeForTest();
    const taken = new URL((await start(place)).origin).host;
    place.write("notes.txt", "These notes are long enough to stand where a header would.");
    for (const [args, message] of [
      [["--store", "none.db"], "There is no file"],
      [["--store", "notes.txt"], "it is not a SQLite database"],
      [["--listen", "soon"], "--listen takes a host and a port"],
      [["--listen", taken], "another program uses that port. Choose another with --listen"],
    ]) {
      const ended = await codecall(place, ["console", "--no-open", ...args]);
      expect(ended).toEqual({ code: 2, stdout: "", stderr: expect.stringContaining(message) });
    }
    expect(existsSync(join(place.home, "none.db"))).toBe(false);
  });

  test("its own servers restart from the config as it is now, and end with it", async () => {
    const place = homeForTest();
    place.configure(configWith());
    const running = await start(place);
    const actions = async () => (await ask(running, "/api/servers")).tools.map(({ action }) => action).join();
    await ask(running, "/api/servers/start", {});
    await eventually(async () => expect(await actions()).toBe("allow,ask,ask,deny"));
    place.configure({ mcpServers: 7 });
    expect((await ask(running, "/api/servers/start", {})).error).toContain("mcpServers");
    place.configure(configWith({ rules: [] }));
    await ask(running, "/api/servers/start", {});
    await eventually(async () => expect(await actions()).toBe("allow,ask,ask,ask"));
    await running.stop();
    expect(place.seen("started").map(isAlive)).toEqual([false, false]);
  });

  test("with Redis in the config, it waits for Redis to be up, and answers the questions there", async () => {
    const [place, redis] = [homeForTest(), await startRedis()];
    place.configure({ ...configWith({ waitMs: 0 }), redis: { url: redis.url } });
    await redis.stop();
    const running = await start(place);
    expect(await ask(running, "/api/questions")).toEqual({ status: 503, error: expect.stringContaining("Redis") });
    await redis.start();
    await eventually(async () => expect((await ask(running, "/api/questions")).questions).toEqual([]));
    const client = await connectClient(place.home);
    onTestFinished(client.close);
    const { runId } = await client.execute({ script: MOVE });
    await approveOne(running);
    expect(await client.execute({ resume: runId })).toMatchObject({ status: "ok", result: { done: true } });
    await eventually(async () =>
      expect((await ask(running, "/api/runs")).runs).toMatchObject([{ id: runId, status: "ok" }]),
    );
    expect((await ask(running, "/api/places")).approvals).toBe("Redis");
  });
});

describe("codecall serve", () => {
  async function serveWithConsole(fields: object, args: string[]) {
    const place = homeForTest();
    place.configure({ ...configWith({ waitMs: 0 }), ...fields });
    const gateway = await serving(place, args, { CODECALL_API_KEY: "api-key" });
    onTestFinished(() => gateway.stop());
    const logged = await eventually(() => /console is on.*"origin":"([^"]+)"/.exec(gateway.log())[1]);
    // The command finds it, prints its link, and ends.
    const running = await launchConsole(place.home);
    expect([running.origin, (await running.exited)[0]]).toEqual([logged, 0]);
    return { place, gateway, running };
  }

  async function expectApart(gateway, running, callersKey: string) {
    expect((await ask({ ...running, key: callersKey }, "/api/questions")).status).toBe(401);
    for (const path of ["/mcp", "/api/v1/code/exec"])
      expect((await ask({ ...gateway, key: running.key }, path, { code: "1" })).status).toBe(401);
    const headers = { authorization: `Bearer ${callersKey}` };
    expect((await fetch(`${gateway.origin}/api/questions`, { headers })).status).toBe(404);
    return httpClient(`${gateway.origin}/mcp`, { headers });
  }

  test("--console shows the gateway's own servers, and its key is in no log and no result", async () => {
    const { place, gateway, running } = await serveWithConsole({}, ["--console", "--log-level", "debug"]);
    const client = await expectApart(gateway, running, "api-key");
    const call = async (name, input) => (await client.callTool({ name, arguments: input })).structuredContent;
    const paused = await call("codecall_execute", { script: MOVE });
    await approveOne(running);
    expect(await call("codecall_execute", { resume: paused.runId })).toMatchObject({ status: "ok" });

    const report = await ask(running, "/api/servers");
    expect([report.kind, report.servers[0].state, place.seen("started").length]).toEqual(["gateway", "ready", 1]);
    const { tools } = await ask(running, "/api/servers/search?query=move or delete");
    expect(tools).toMatchObject([{ name: "files.move_file" }]);
    expect(tools[0].relevanceScore).toBe(
      (await call("codecall_search", { queries: ["move or delete"] })).tools[0].relevanceScore,
    );

    const folder = join(place.home, ".codecall/running");
    expect(readdirSync(folder).map((name) => statSync(join(folder, name)).mode & 0o777)).toEqual([0o600, 0o600]);
    expect(await gateway.stop()).toBe(0);
    expect(gateway.log() + JSON.stringify(paused)).not.toMatch(new RegExp(`${running.key}|#key|#ticket`));
    expect(readdirSync(folder)).toEqual([]);
  });

  test("console_listen does the same, and a caller's token does not open it", async () => {
    const issuer = await startIssuer("https://mcp.example.com/mcp");
    onTestFinished(issuer.close);
    const { gateway, running } = await serveWithConsole({ auth: issuer.auth, console_listen: "127.0.0.1:0" }, []);
    await expectApart(gateway, running, await issuer.token({ sub: "ann" }));
  });

  test("it prints no link into a pipe, and stops when the console's port is taken", async () => {
    const place = homeForTest();
    place.configure({ mcpServers: {} });
    const child = launch(place, ["serve", "--listen", "127.0.0.1:0", "--console"]);
    onTestFinished(() => void child.kill());
    let [printed, log] = ["", ""];
    child.stdout.on("data", (chunk) => (printed += chunk));
    child.stderr.on("data", (chunk) => (log += chunk));
    const taken = await eventually(() => /"origin":"http:\/\/([^"]+)"/.exec(log)[1]);
    const second = await codecall(place, ["serve", "--listen", "127.0.0.1:0", "--console", taken]);
    expect(second).toMatchObject({ code: 2, stderr: expect.stringContaining("Choose another with --console") });
    expect(printed).toBe("");
  });
});
