import { once } from "node:events";
import { PublicMcpError, tool, z } from "codecall/host";

/**
 * Tools that record each time they take effect. `faults` says, by id, what the next calls do instead of succeeding:
 * `refuse` reports a failure, `drop` takes effect and loses the connection, `hang` takes effect and never answers.
 */
export function ledger() {
  const effects: string[] = [];
  const reads: string[] = [];
  const faults = new Map<string, string[]>();
  const hooks = { onCall: async (_id: string) => {} };
  const write = async ({ id }, context) => {
    const fault = faults.get(id)?.shift();
    if (fault === "refuse") throw new PublicMcpError(`${id} is locked`);
    effects.push(id);
    await hooks.onCall(id);
    if (fault === "drop") throw Object.assign(new Error("socket hang up"), { code: "ECONNRESET" });
    if (fault === "hang" && !context.signal.aborted) await once(context.signal, "abort");
    return { id, serial: effects.indexOf(id) };
  };
  const inputSchema = { id: z.string(), note: z.unknown().optional() };
  const tools = [
    tool({ name: "mail", inputSchema })(write),
    tool({ name: "label", inputSchema, annotations: { idempotentHint: true, destructiveHint: false } })(write),
    tool({ name: "look", inputSchema, annotations: { readOnlyHint: true } })(async ({ id }) => {
      reads.push(id);
      await hooks.onCall(id);
      return { id };
    }),
  ];
  const reset = () => {
    effects.length = reads.length = 0;
    faults.clear();
    hooks.onCall = async () => {};
  };
  return { tools, effects, reads, faults, hooks, reset };
}

/** A run store that tests can look into and switch off. */
export function visibleStore() {
  const runs = new Map<string, Record<string, string>>();
  const holders = new Map<string, string>();
  const state = { down: false };
  const reach = () => {
    if (state.down) throw new Error("connection refused");
  };
  const store = {
    async claim(key, { holder }) {
      reach();
      if (holders.has(key)) return "busy";
      holders.set(key, holder);
      return { ...runs.get(key) };
    },
    async write(key, { holder }, fields) {
      reach();
      if (holders.get(key) !== holder) return false;
      runs.set(key, { ...runs.get(key), ...fields });
      return true;
    },
    async release(key, { holder }) {
      if (holders.get(key) === holder) holders.delete(key);
    },
  };
  return { store, runs, holders, state };
}

export function gate() {
  let open!: (value?: unknown) => void;
  const opened = new Promise((resolve) => (open = resolve));
  return { open, opened };
}
