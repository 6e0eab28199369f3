// Each server has a heap of 256 MB, and is given far more than that to hold.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { request } from "node:http";
import { connect } from "node:net";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { describe, expect, onTestFinished, test, vi } from "vitest";

// Each moves hundreds of megabytes.
vi.setConfig({ testTimeout: 180_000 });

const eventually = (check) => vi.waitFor(check, { timeout: 40_000, interval: 100 });
const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const rpc = (message) => JSON.stringify({ jsonrpc: "2.0", ...message });
const call = (id, name, args = {}, _meta?) => ({ id, method: "tools/call", params: { name, arguments: args, _meta } });
const initialize = (params = {}) => ({
  id: 0,
  method: "initialize",
  params: { protocolVersion: "2025-11-25", capabilities: {}, clientInfo: { name: "test", version: "1" }, ...params },
});
const BIG = "x".repeat(3e6);

function start(...args) {
  const entry = join(import.meta.dirname, "fixtures/bounded.js");
  const child = spawn(process.execPath, ["--max-old-space-size=256", "--expose-gc", entry, ...args]);
  child.stdin.on("error", () => {});
  onTestFinished(() => void child.kill("SIGKILL"));
  return child;
}

describe("over HTTP", () => {
  const HEADERS = { "content-type": "application/json", accept: "application/json, text/event-stream" };

  async function server() {
    const { stdout } = start();
    const url = String((await once(stdout, "data"))[0]).trim();
    const post = (message, headers = {}, signal?) =>
      fetch(url, { method: "POST", body: rpc(message), headers: { ...HEADERS, ...headers }, signal });
    const open = async (user, params?) => {
      const response = await post(initialize(params), { "x-user": user });
      await response.text();
      return { "x-user": user, "mcp-session-id": response.headers.get("mcp-session-id") };
    };
    const value = async (name, session) =>
      JSON.parse(/^data: (.*)/m.exec(await (await post(call(1, name), session)).text())[1]).result.structuredContent;
    const other = await open("other");
    /** A request whose answer nobody reads. */
    const unread = (headers) => {
      const sent = request(url, { method: "POST", agent: false, headers: { ...HEADERS, ...headers } });
      onTestFinished(() => void sent.destroy());
      return sent.on("error", () => {}).on("response", (response) => response.on("error", () => {}));
    };
    return { url, stdout, post, open, unread, ask: (name) => value(name, other) };
  }

  test("a session keeps little of a large initialize", async () => {
    const { open, post, ask } = await server();
    const sessions = [];
    for (const params of times(120, (index) =>
      index % 2 ? { clientInfo: { name: BIG, version: "1" } } : { capabilities: { experimental: { a: { BIG } } } },
    ))
      sessions.push(await open("ann", params));
    expect((await ask("state")).mib).toBeLessThan(80);
    expect((await post({ id: 1, method: "ping" }, sessions[0])).status).toBe(200);
  });

  test("an idle session takes less than the 16 KiB that it is counted as", async () => {
    const { open, ask } = await server();
    for (let count = 0; count < 200; count++) await open("ann");
    const before = (await ask("state")).mib;
    for (let count = 0; count < 500; count++) await open("ann");
    expect((((await ask("state")).mib - before) * 1024) / 500).toBeLessThan(16);
  });

  test("a session forgets a call that was cancelled", async () => {
    const { open, post, ask } = await server();
    const ann = await open("ann");
    for (const id of times(100, (index) => index + "x".repeat(1e6))) {
      const held = await post(call(id, "hold"), ann);
      await post({ method: "notifications/cancelled", params: { requestId: id } }, ann);
      await held.text();
    }
    expect((await ask("state")).mib).toBeLessThan(80);
  });

  test.each([
    ["long text", { BIG }],
    ["many small values", { list: times(100_000, () => ({})) }],
  ])("a caller's open calls, of %s, fill only its share, even after it hangs up", async (_, args) => {
    const { open, post, ask } = await server();
    const ann = await open("ann");
    let refusal;
    for (let id = 0; id < 100 && !refusal; id++) {
      const hangUp = new AbortController();
      const response = await post(call(id, "hold", args), ann, hangUp.signal);
      if (response.status === 200) hangUp.abort();
      else refusal = response;
    }
    expect([refusal.status, refusal.headers.get("retry-after")]).toEqual([503, "1"]);
    expect((await refusal.json()).error.message).toMatch(/open requests.*Nothing was run/);
    expect((await ask("state")).mib).toBeLessThan(120);
    await ask("release");
    expect(await (await post(call(999, "hold", args), ann)).text()).toContain('"keys":1');
  });

  test("requests that wait behind another on a connection give their share back when it closes", async () => {
    const { url, open, post } = await server();
    const ann = await open("ann");
    const held = await post(call(0, "hold"), ann);
    const socket = connect(Number(new URL(url).port), "127.0.0.1").on("error", () => {});
    for (const message of [call(1, "hold"), ...times(20, (id) => call(id + 2, "fill", { count: 1, BIG }))]) {
      const body = rpc(message);
      const headers = Object.entries({ ...HEADERS, ...ann, host: "localhost", "content-length": body.length });
      socket.write(`POST /mcp HTTP/1.1\r\n${headers.map((pair) => pair.join(": ")).join("\r\n")}\r\n\r\n${body}`);
    }
    const status = async () => (await post({ id: "ping", method: "ping" }, ann)).status;
    await eventually(async () => expect(await status()).toBe(503));
    socket.destroy();
    await eventually(async () => expect(await status()).toBe(200));
    await held.body.cancel();
  });

  test("bodies that never end give way to those that do", async () => {
    const { unread, ask } = await server();
    for (let count = 0; count < 120; count++) {
      const upload = unread({ "content-length": 4e6 });
      await new Promise((sent) => upload.write(BIG, sent));
    }
    expect((await ask("state")).mib).toBeLessThan(120);
  });

  test("answers that nobody reads give way to those that are read", async () => {
    const { open, unread, ask } = await server();
    const ann = await open("ann");
    for (let id = 0; id < 40; id++) await once(unread(ann).end(rpc(call(id, "fill", { count: 1e7 }))), "response");
    expect((await ask("state")).mib).toBeLessThan(120);
  });

  test("progress that nobody reads is dropped, and the answer is kept", async () => {
    const { stdout, open, unread, ask } = await server();
    // Not by polling: each look at the state collects garbage, which on a busy machine leaves the flood no time.
    const flooded = once(stdout, "data");
    const sent = unread(await open("ann")).end(rpc(call(1, "flood", {}, { progressToken: 1 })));
    const [response] = await once(sent, "response");
    expect(String(await flooded)).toBe("flooded\n");
    expect((await ask("state")).mib).toBeLessThan(80);
    expect(Buffer.concat(await response.toArray()).includes('"floods":1')).toBe(true);
  });
});

describe("over stdio", () => {
  function server() {
    const child = start("stdio");
    const send = (message) => new Promise((sent) => child.stdin.write(`${rpc(message)}\n`, sent));
    const answers = new Map();
    const read = () =>
      createInterface({ input: child.stdout }).on("line", (line) => {
        const message = JSON.parse(line);
        answers.set(message.id, message);
      });
    const answerTo = (id) => eventually(() => answers.get(id) ?? expect.unreachable(`no answer to ${id}`));
    const ask = async (id, name, args?) => (await send(call(id, name, args)), (await answerTo(id)).result);
    let log;
    const logged = (pattern) => {
      log ??= (child.stderr.on("data", (chunk) => (log += chunk)), "");
      return eventually(() => pattern.exec(log) ?? expect.unreachable(`${pattern} was not logged`));
    };
    void send(initialize());
    return { logged, child, send, read, answerTo, ask };
  }

  test("calls beyond the bound are refused before they run", async () => {
    const { send, read, answerTo, ask } = server();
    read();
    let nextId = 200;
    for (let id = 1; id <= 120; id++) await send(call(id, "hold", { BIG }));
    expect((await answerTo(120)).result).toMatchObject({ isError: true, _meta: { code: "SERVER_BUSY" } });
    for (let requestId = 2; requestId < 120; requestId++)
      await send({ method: "notifications/cancelled", params: { requestId } });
    await eventually(async () => expect((await ask(nextId++, "release")).isError).toBeFalsy());
    expect((await answerTo(1)).result.structuredContent).toEqual({ keys: 1 });
    expect((await ask(nextId, "hold", { BIG })).structuredContent).toEqual({ keys: 1 });
  });

  test("progress that nobody reads is dropped, and the answer is kept", async () => {
    const { send, read, answerTo, logged } = server();
    let received = 0;
    await send(call(1, "flood", {}, { progressToken: 1 }));
    await logged(/flooded/);
    read().on("line", (line) => (received += Number(line.includes("notifications/progress"))));
    expect((await answerTo(1)).result.structuredContent).toEqual({ floods: 1 });
    expect(received + Number((await logged(/"dropped":(\d+)/))[1])).toBe(3000);
  });

  test("answers that cannot wait say that the tool has run", async () => {
    const { child, read, answerTo, logged } = server();
    child.stdin.write(times(60, (id) => `${rpc(call(id + 1, "fill", { count: 8e6, isLast: id === 59 }))}\n`).join(""));
    await logged(/filled/);
    read();
    expect((await answerTo(1)).result.content[0].text.length).toBe(8e6);
    expect((await answerTo(60)).result.content[0].text).toMatch(/has run.*unread/);
  });

  test("a message that is nested 100,000 deep gets an error that says so", async () => {
    const { child, read, answerTo, ask } = server();
    read();
    child.stdin.write(
      `${rpc(call(1, "hold", { a: 0 })).replace('"a":0', `"a":${"[".repeat(1e5)}${"]".repeat(1e5)}`)}\n`,
    );
    expect((await answerTo(1)).error).toEqual({
      code: -32600,
      message: "The request is nested more than 1000 levels deep",
    });
    expect((await ask(2, "release")).isError).toBeFalsy();
  });

  test.each([
    ["long", { count: 400, length: 1e6 }, (allowed) => allowed === 400],
    ["many", { count: 300_000, length: 250 }, (allowed) => allowed > 10_000 && allowed < 100_000],
  ])("rate limits hold under %s keys", async (_, args, isRight) => {
    const { read, ask } = server();
    read();
    const { allowed, firstAgain } = (await ask(1, "keys", args)).structuredContent;
    expect(allowed).toSatisfy(isRight);
    expect(firstAgain).toBe(false);
    expect((await ask(2, "state")).structuredContent.mib).toBeLessThan(80);
  });

  test("a log that nobody reads is cut, and says by how much", async () => {
    const { child, read, ask } = server();
    read();
    await ask(1, "print", { count: 40_000 });
    expect((await ask(2, "state")).structuredContent.mib).toBeLessThan(80);
    let kept = 0;
    for await (const line of createInterface({ input: child.stderr })) {
      if (line.includes("dropped")) return expect(kept + JSON.parse(line).dropped).toBe(40_000);
      if (/^\d+ /.test(line)) kept++;
    }
    expect.unreachable("The log ended without a count");
  });

  test("the process ends with its input, though nobody reads its log", async () => {
    const { child, read, ask } = server();
    read();
    await ask(1, "print", { count: 1000 });
    child.stdin.end();
    await eventually(() => expect(child.exitCode).toBe(0));
  });
});
