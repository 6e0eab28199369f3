import { spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync } from "node:fs";
import { dirname } from "node:path";
import { createInterface } from "node:readline";
import { expect, onTestFinished, test } from "vitest";
import { leave, lease } from "./contract.js";
import { inspect, newPath, openSqlite } from "./support.js";

const posix = test.skipIf(process.platform === "win32");

/** Runs a module that has `sqliteStore`, `path` and a `lease`. `go()` tells the test that it is ready, and waits. */
function start(path: string, body: string, wrapper: string[] = []) {
  const source = `
    import { once } from "node:events";
    import { writeSync } from "node:fs";
    import { sqliteStore } from "codecall/stores";
    const path = ${JSON.stringify(path)}, lease = { holder: "pid " + process.pid, leaseMs: 60000, ttlMs: 60000 };
    const say = (line) => writeSync(1, line + "\\n");
    const go = () => (say("ready"), once(process.stdin.resume(), "end"));
    ${body}`;
  const [program, ...args] = [...wrapper, process.execPath, "--input-type=module", "-e", source];
  const child = spawn(program, args, { cwd: import.meta.dirname, stdio: ["pipe", "pipe", "inherit"] });
  onTestFinished(() => void child.kill("SIGKILL"));
  const lines: string[] = [];
  const output = createInterface(child.stdout).on("line", (line) => lines.push(line));
  return {
    child,
    output,
    ready: once(output, "line"),
    ended: once(child, "close").then(([code]) => ({ code, lines })),
  };
}

test("processes that open a new file at once take turns at one run, lose nothing, and end by themselves", async () => {
  const path = newPath();
  const body = `
    sqliteStore(path + process.pid).close();
    await go();
    const store = sqliteStore(path);
    for (let done = 0; done < 50; ) {
      const fields = await store.claim("run", lease);
      if (fields === "busy") { await new Promise((wake) => setTimeout(wake, 1)); continue; }
      await store.write("run", lease, { count: String(Number(fields.count ?? 0) + 1) });
      await store.release("run", lease);
      const step = { id: lease.holder + ":" + done++, at: 0, kind: "call", tool: "t", write: true, input: "", status: "done" };
      const update = { id: "run", metaTool: "execute", at: Date.now(), status: "ok", aliveUntil: 0, steps: [step] };
      store.appendHistory([update], { maxAgeMs: 1e9, maxBytes: 1e9 });
    }`;
  const writers = Array.from({ length: 4 }, () => start(path, body));
  await Promise.all(writers.map(({ ready }) => ready));
  for (const { child } of writers) child.stdin.end();
  for (const { ended } of writers) expect((await ended).code).toBe(0);
  const store = openSqlite(path);
  expect(await store.read("run")).toEqual({ count: "200" });
  expect((await store.getRun("run")).writes).toBe(200);
});

test("a process that is killed has lost no write that it finished, and left none half done", async () => {
  const path = newPath();
  const { child, output, ended } = start(
    path,
    `const store = sqliteStore(path);
    await store.claim("run", lease);
    for (let at = 1; at < 5000; at++) {
      await store.write("run", lease, { head: String(at), ["call:" + at]: "done" }, ["mark " + at]);
      say(at);
    }
    await go();`,
  );
  output.on("line", (line) => line === "100" && child.kill("SIGKILL"));
  const { code, lines } = await ended;
  const store = openSqlite(path);
  const { head, ...calls } = await store.read("run");
  expect(code).toBe(null);
  expect(Number(head)).toBeGreaterThanOrEqual(lines.filter(Number).length);
  expect(Object.keys(calls)).toHaveLength(Number(head));
  expect(await store.findMarked([`mark ${head}`])).toEqual(["run"]);
  expect(await store.claim("run", lease("next"))).toBe("busy");
  expect(inspect(path).value("PRAGMA integrity_check")).toBe("ok");
});

posix("a write that the disk has no room for fails whole, and smaller ones go on", async () => {
  const { ended } = start(
    newPath(),
    `const store = sqliteStore(path);
    await store.claim("run", lease);
    say(await store.write("run", lease, { first: "1", large: "x".repeat(5e6) }).catch((error) => error.code));
    await store.write("run", lease, { small: "2" });
    say(JSON.stringify(await store.read("run")));`,
    ["sh", "-c", 'ulimit -f 2000 && exec "$@"', "sh"],
  );
  expect(await ended).toEqual({ code: 0, lines: [expect.stringMatching(/^SQLITE_(IOERR|FULL)/), '{"small":"2"}'] });
});

posix.for([
  ["its folder cannot be written", 0o555, 0o666],
  ["the file cannot be written", 0o777, 0o444],
] as const)("opening says so when %s", async ([reason, folderMode, fileMode]) => {
  const path = newPath();
  await leave(openSqlite(path), "run");
  chmodSync(path, fileMode);
  chmodSync(dirname(path), folderMode);
  const { lines } = await start(
    path,
    `(await import("node:module")).createRequire(import.meta.url)("libsql");
    // Root may write anything.
    if (process.getuid() === 0) process.setuid(65534);
    try { sqliteStore(path); } catch (error) { say(error.message); }`,
  ).ended;
  chmodSync(dirname(path), 0o700);
  expect(lines).toEqual([expect.stringContaining(`${path}: ${reason} (EACCES`)]);
});

test("without libsql the entry point loads, and the function says what to install", async () => {
  const { lines } = await start(newPath(), `try { sqliteStore(path); } catch (error) { say(error.message); }`, [
    "env",
    "NODE_OPTIONS=--no-addons",
  ]).ended;
  expect(lines).toEqual([
    expect.stringMatching(/the optional package libsql did not load \(.+\)\. Run: npm install libsql/),
  ]);
});
