import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { sqliteStore } from "codecall/stores";
import { onTestFinished } from "vitest";
import { aborted } from "../../host/test/support.js";
import { READ } from "./harness.js";

/**
 * Tools that note each time they take effect. `faults` says, by `<tool> <id>`, what the next call does instead of
 * succeeding: `refuse` does nothing and fails, `drop` takes effect and times out, and `hang` takes effect and waits.
 */
export function ledger() {
  const effects: string[] = [];
  const keys: string[] = [];
  const reads: string[] = [];
  const files = new Map<string, string>();
  const faults = new Map<string, string>();
  const hooks = { onWrite: async (_id: string) => {} };
  const faultOf = (name) => [faults.get(name), faults.delete(name)][0];
  const write = (name) => ({
    async execute({ id, text }, { signal, idempotencyKey }) {
      const fault = faultOf(`${name} ${id}`);
      keys.push(`${id} ${idempotencyKey}`);
      if (fault === "refuse") throw new Error(`${id} is locked`);
      effects.push(name === "pay" ? `${id}` : `${name} ${id}`);
      files.set(id, text);
      await hooks.onWrite(id);
      if (fault === "drop") throw new DOMException("No answer", "TimeoutError");
      if (fault === "hang") await aborted(signal);
      return { ok: true, id };
    },
  });
  const get = {
    ...READ,
    execute({ id }) {
      reads.push(`${id}`);
      if (faultOf(`get ${id}`)) throw new Error("Try later");
      return files.get(id) ?? "old";
    },
  };
  const tools = { "s.pay": write("pay"), "s.mail": write("mail"), "s.get": get };
  const reset = () => {
    effects.length = keys.length = reads.length = 0;
    files.clear();
    faults.clear();
    hooks.onWrite = async () => {};
  };
  return { tools, effects, keys, reads, files, faults, hooks, reset };
}

/** Opens one SQLite file any number of times, as several processes would. Call it before the engines that use it. */
export function sqliteFile() {
  const folder = mkdtempSync(join(tmpdir(), "codecall-runs-"));
  const stores: any[] = [];
  onTestFinished(() => {
    for (const store of stores) store.close();
    rmSync(folder, { recursive: true });
  });
  return () => stores[stores.push(sqliteStore(join(folder, "runs.db"))) - 1];
}

export const statuses = (writes) => writes.map(({ input, status }) => `${input.id} ${status}`);
export const payAll = (...ids) => `for (const id of ${JSON.stringify(ids)}) await s.pay({ id }); return "paid"`;
