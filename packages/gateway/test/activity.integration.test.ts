import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { describe, expect, onTestFinished, test } from "vitest";
import { ActivityFile } from "../../../dist/gateway/src/activity/activity-file.js";
import { eventually, homeForTest } from "./harness.js";

const WRITER = join(import.meta.dirname, "activity-writer.mjs");
const LOCK = new URL("../../../dist/gateway/src/file-lock.js", import.meta.url);
const LARGE = 1e9;

const newFile = (content?) => {
  const { home, write } = homeForTest();
  return content === undefined ? join(home, "activity.jsonl") : write("activity.jsonl", content);
};

/** Throws unless every line is whole. */
function recordsIn(file) {
  const lines = existsSync(file) ? readFileSync(file, "utf8").split("\n") : [""];
  expect(lines.pop()).toBe("");
  return lines.map((line) => JSON.parse(line));
}

async function ready(command, args) {
  const child = spawn(command, args.map(String));
  onTestFinished(() => void child.kill("SIGKILL"));
  const ended = Promise.all([text(child.stderr), once(child, "close")]);
  await once(child.stdout, "data");
  const run = async () => {
    child.stdin.end();
    const [log, [code]] = await ended;
    expect(code).toBe(0);
    return log.split("\n").flatMap((line) => (line ? [JSON.parse(line)] : []));
  };
  return { child, run, ended };
}

const writer = (...args) => ready(process.execPath, [WRITER, ...args]);

function lockHolder(file) {
  const script = `const { FileLock } = await import(${JSON.stringify(LOCK)});
    await new FileLock(process.argv[1]).hold(async () => {
      console.log("ready");
      await new Promise((resolve) => process.stdin.resume().on("end", resolve));
    });`;
  return ready(process.execPath, ["--input-type=module", "-e", script, join(file, "../.activity.jsonl.lock")]);
}

function inProcess(file) {
  const log = [];
  const activity = new ActivityFile(file, LARGE, { warn: (message, fields) => log.push({ message, ...fields }) });
  const add = (input = "") => activity.append({ type: "tool_call", executionId: "1", caller: "here", input, ok: true });
  return { activity, add, log };
}

describe("four processes on one folder", () => {
  const NAMES = ["a", "b", "c", "d"];
  const runAll = async (...args) => {
    const writers = await Promise.all(NAMES.map((name) => writer(args[0], args[1], name, ...args.slice(2))));
    expect((await Promise.all(writers.map(({ run }) => run()))).flat()).toEqual([]);
  };

  test.each([1, 2, 3, 4, 5])("rotate once between them, and lose no line (round %i)", async () => {
    const file = newFile();
    // 400 lines of 1.1 kB fill one file and most of a second.
    await runAll(file, 500_000, 100);
    const records = [...recordsIn(`${file}.1`), ...recordsIn(file)];
    for (const name of NAMES) {
      const ids = records.filter(({ caller }) => caller === name).map(({ executionId }) => Number(executionId));
      expect(ids).toEqual([...Array(100).keys()]);
    }
  });

  test("keep the newest lines without a gap, and within the size, over many rotations", async () => {
    const file = newFile();
    await runAll(file, 40_000, 600, 3);
    expect(statSync(`${file}.1`).size).toBeGreaterThan(16_000);
    expect(Math.max(statSync(`${file}.1`).size, statSync(file).size)).toBeLessThanOrEqual(20_000);
    const records = [...recordsIn(`${file}.1`), ...recordsIn(file)];
    for (const name of NAMES) {
      const ids = records.filter(({ caller }) => caller === name).map(({ executionId }) => Number(executionId));
      expect(ids).toEqual(ids.map((_, index) => 600 - ids.length + index));
    }
  });
});

describe("a partial write", () => {
  test.skipIf(process.platform === "win32")("leaves whole lines when space runs out, and counts the rest", async () => {
    const file = newFile();
    // The limit on a file's size cuts a write short just as a full disk does.
    const limited = ["-c", 'ulimit -f 20 && exec "$@"', "sh", process.execPath, WRITER, file, LARGE, "full", 100, 100];
    const log = await (await ready("sh", limited)).run();
    const kept = recordsIn(file).length;
    expect(kept).toBeGreaterThan(1);
    expect(log).toEqual([
      { message: "The activity record cannot be written", error: expect.stringContaining("EFBIG") },
      { message: "Lines of the activity record were dropped", dropped: 100 - kept },
    ]);
    await (await writer(file, LARGE, "next", 1)).run();
    expect(recordsIn(file).slice(kept)).toMatchObject([{ caller: "next" }]);
  });

  test.each([
    ["after a whole line", '{"caller":"old"}\n{"call', ["old", "next"]],
    ["alone in the file", '{"call', ["next"]],
    ["of 100 kB", `{"caller":"old"}\n{"code":"${"x".repeat(100_000)}`, ["old", "next"]],
  ])("of another process, %s, is removed", async (_, content, callers) => {
    const file = newFile(content);
    await (await writer(file, LARGE, "next", 1)).run();
    expect(recordsIn(file).map(({ caller }) => caller)).toEqual(callers);
  });

  test("is not rotated into the older file", async () => {
    const file = newFile(`{"code":"${"x".repeat(1500)}"}\n{"call`);
    await (await writer(file, 4000, "next", 1)).run();
    expect([recordsIn(`${file}.1`).length, recordsIn(file).length]).toEqual([1, 1]);
  });
});

describe("the lock", () => {
  test("keeps lines waiting while it is held, and is free once its holder is killed", async () => {
    const file = newFile();
    const holder = await lockHolder(file);
    const { activity, add, log } = inProcess(file);
    add();
    await eventually(() => expect(log).toMatchObject([{ error: expect.stringContaining("keeps its lock") }]));
    expect(recordsIn(file)).toEqual([]);
    holder.child.kill("SIGKILL");
    await holder.ended;
    await activity.flush();
    expect(recordsIn(file)).toHaveLength(1);
    expect(log).toHaveLength(1);
  });

  test("does not keep a gateway from stopping", async () => {
    const file = newFile();
    await lockHolder(file);
    const log = await (await writer(file, LARGE, "late", 5000, 5000)).run();
    expect(log.at(-1)).toEqual({ message: "Lines of the activity record were dropped", dropped: 5000 });
  });

  test("is done without, with a warning, where its addon cannot load", async () => {
    const file = newFile('{"call');
    const log = await (await ready(process.execPath, ["--no-addons", WRITER, file, LARGE, "next", 2])).run();
    expect(log).toMatchObject([{ message: expect.stringContaining("cannot be locked") }]);
    expect(readFileSync(file, "utf8")).toMatch(/^\{"call\n(\{"version".*\}\n){2}$/);
  });
});

test("at most 16 MiB wait to be written, and the log counts what was dropped", async () => {
  const file = newFile();
  const { activity, add, log } = inProcess(file);
  for (let index = 0; index < 10_000; index++) add("x".repeat(3900));
  await activity.flush();
  expect(statSync(file).size / 2 ** 20).toBeCloseTo(16, 1);
  expect(log).toEqual([
    { message: "Lines of the activity record were dropped", dropped: 10_000 - recordsIn(file).length },
  ]);
});
