import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { Worker } from "node:worker_threads";

export const byName = (tool, input) => `callTool("${tool}", ${input})`;

let round = 0;

/** Runs a text that no contender has seen, checks the answer, and gives the time in ms. */
export async function runOnce(contender, work) {
  const n = ++round;
  const code = work.script(contender.call, n);
  const startedAt = performance.now();
  const value = await contender.run(code);
  const elapsedMs = performance.now() - startedAt;
  if (value !== work.answer + n) throw new Error(`${contender.name} gave ${JSON.stringify(value)}`);
  return elapsedMs;
}

/** Each contender's median of `measure`. They take turns, in an order that changes, so that noise falls on all alike. */
export async function interleaved(contenders, rounds, measure) {
  const samples = new Map(contenders.map((contender) => [contender, []]));
  const warmUp = Math.ceil(rounds / 4);
  for (let index = -warmUp; index < rounds; index++) {
    const order = contenders.map((each) => [Math.random(), each]).sort(([a], [b]) => a - b);
    for (const [, contender] of order) {
      const sample = await measure(contender);
      if (index >= 0) samples.get(contender).push(sample);
    }
  }
  return new Map([...samples].map(([contender, values]) => [contender, median(values)]));
}

/** The pause keeps one contender's clean-up out of the next one's time. */
export function latency(contenders, work, rounds) {
  return interleaved(contenders, rounds, (contender) => sleep(3).then(() => runOnce(contender, work)));
}

/** Runs `total` scripts, `atOnce` at a time, and gives the time in ms. */
export async function runMany(contender, work, total, atOnce) {
  let left = total;
  const startedAt = performance.now();
  const client = async () => {
    while (left-- > 0) await runOnce(contender, work);
  };
  await Promise.all(Array.from({ length: atOnce }, client));
  return performance.now() - startedAt;
}

export function median(values) {
  return values.toSorted((a, b) => a - b)[values.length >> 1];
}

/** Resident memory of this process and of the sandbox's children. Pages that children share count once for each. */
export function residentMb(sandbox) {
  const { pids } = sandbox.stats();
  const sizes = pids.length > 0 ? execFileSync("ps", ["-o", "rss=", "-p", pids.join(",")], { encoding: "utf8" }) : "";
  const children = sizes.split(/\s+/).reduce((sum, kilobytes) => sum + Number(kilobytes), 0) / 1024;
  return { server: process.memoryUsage.rss() / 2 ** 20, children };
}

/**
 * Samples the resident memory of this process and its children from a thread, since the main one may be busy. Gives the
 * function that stops it and gives the peak in MB. It reads Linux's /proc.
 */
export async function watchMemory() {
  const sample = () => {
    const { readFileSync } = require("node:fs");
    const { parentPort } = require("node:worker_threads");
    const read = (path) => {
      try {
        return readFileSync(path, "utf8");
      } catch {
        return ""; // That child has just ended.
      }
    };
    let peak = 0;
    setInterval(() => {
      const pids = [process.pid, ...read(`/proc/${process.pid}/task/${process.pid}/children`).split(" ")];
      const sizes = pids.map((pid) => Number(/VmRSS:\s+(\d+)/.exec(read(`/proc/${pid || "none"}/status`))?.[1] ?? 0));
      peak = Math.max(peak, sizes.reduce((sum, kilobytes) => sum + kilobytes) / 1024);
    }, 50);
    parentPort.on("message", () => parentPort.postMessage(peak));
  };
  const worker = new Worker(`(${sample})()`, { eval: true, execArgv: [] });
  await once(worker, "online");
  return async () => {
    worker.postMessage("stop");
    const [peak] = await once(worker, "message");
    await worker.terminate();
    return peak;
  };
}

export function figure(value) {
  return value >= 100 ? Math.round(value).toLocaleString("en") : value.toFixed(value >= 10 ? 1 : 2);
}

export function printTable(title, head, rows) {
  const line = (cells) => `| ${cells.map((cell) => (typeof cell === "number" ? figure(cell) : cell)).join(" | ")} |`;
  console.log([`\n## ${title}\n`, line(head), line(head.map(() => "---")), ...rows.map(line)].join("\n"));
}
