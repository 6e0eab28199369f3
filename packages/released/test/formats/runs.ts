// The runs that a release leaves unfinished, and the server that both it and today's code run them on.
import { Client, InMemoryTransport } from "@modelcontextprotocol/client";
import { CodeCallPlugin } from "codecall";
import { App, FrontMcpInstance, PublicMcpError, tool, z } from "codecall/host";
import { onTestFinished } from "vitest";

export const ANN = { authContext: { user: { sub: "ann", iss: "https://login.example.com" } } };

export const ASKABLE = { capabilities: { elicitation: { form: {} } }, versionNegotiation: { mode: "auto" } };

export const answer = (requestState, decision = "allow") => ({
  requestState,
  inputResponses: { approval: { action: "accept", content: { decision } } },
});

/** The clock and random numbers are in the writes' arguments, so a replay that differs repeats a write. */
export const FAILED = {
  name: "codecall:execute",
  arguments: {
    allowedTools: ["look", "motto", "mail", "label"],
    script: `
      const found = await callTool("look", { id: "read" });
      const motto = await callTool("motto", { id: "text" });
      const stamp = [Math.random(), crypto.randomUUID(), Date.now()];
      const done = await callTool("mail", { note: { z: stamp, a: "grüße 👋" }, id: "done" });
      const twice = [await callTool("mail", { id: "twice" }), await callTool("mail", { id: "twice" })];
      const order = [];
      const after = (ms) => new Promise((resolve) => setTimeout(resolve, ms)).then(() => order.push([ms, Date.now()]));
      await Promise.all([after(60), after(5), callTool("look", { id: "raced" }).then(() => order.push("look"))]);
      await callTool("mail", { id: "timed", note: order });
      const unknown = await callTool("mail", { id: "dropped" }).catch((error) => error.code);
      const idempotent = await callTool("label", { id: "dropped-label" }).catch((error) => error.code);
      const failed = await callTool("mail", { id: "locked" });
      const barred = await callTool(["re", "fund"].join(""), { id: "barred" }).catch((error) => error.code);
      return { found, motto, stamp, done, twice, order, unknown, idempotent, failed, barred };`,
  },
};

/** Parked at its second question, after `allow-tool` for the first. */
export const PARKED_SCRIPT = {
  name: "codecall:execute",
  arguments: {
    script: `
      const labelled = await callTool("label", { id: "unasked", note: Math.random() });
      const mailed = await callTool("mail", { id: "allowed", note: Date.now() });
      const refunds = await parallel(["first", "second"], (id) => callTool("refund", { id, note: Date.now() }));
      return { labelled, mailed, refunds, last: await callTool("mail", { id: "still-allowed" }) };`,
  },
};

export const PARKED_CALL = {
  name: "codecall:invoke",
  arguments: { tool: "refund", input: { note: { z: 1, a: 2 }, id: "invoked" } },
};

/** A store over a plain object of each run's fields by its key. */
export const storeOver = (runs) => ({
  claim: async (key) => ({ ...runs[key] }),
  write: async (key, _lease, fields) => Boolean((runs[key] = { ...runs[key], ...fields })),
  release: async () => {},
});

/** `calls` gets each call that reaches a tool. While `faulty`, the ids "locked" and "dropped…" fail. */
export async function startDesk({ faulty = false, onCall = async (_id) => {}, server = {}, ...options }: any) {
  const calls: string[] = [];
  const define = (name, annotations, result = (input): unknown => ({ [name]: input }), more = {}) =>
    tool({ name, annotations, inputSchema: { id: z.string(), note: z.unknown().optional() }, ...more })(
      async (input) => {
        calls.push(`${name} ${input.id}`);
        await onCall(input.id);
        if (faulty && input.id === "locked") throw new PublicMcpError("It is locked");
        if (faulty && input.id.startsWith("dropped")) throw Object.assign(new Error("hang up"), { code: "ECONNRESET" });
        return result(input);
      },
    );
  const limited = (partitionBy) =>
    define(`by_${partitionBy}`, { readOnlyHint: true }, undefined, { rateLimit: { maxRequests: 2, partitionBy } });
  const tools = [
    define("look", { readOnlyHint: true }),
    define("motto", { readOnlyHint: true }, () => ({ content: [{ type: "text", text: "Plain words, not JSON" }] })),
    define("mail", {}, ({ id }) => ({ id, nth: calls.filter((call) => call === `mail ${id}`).length })),
    define("label", { idempotentHint: true, destructiveHint: false }),
    define("refund", {}, ({ id }) => ({ refunded: id })),
    ...["global", "userId", "session", "ip"].map(limited),
  ];
  const plugins = [CodeCallPlugin.init({ ...options, vm: { preset: "full", ...options.vm } })];
  const host = await FrontMcpInstance.createDirect({
    info: { name: "desk", version: "1.0.0" },
    logging: { level: "off" },
    apps: [App({ id: "desk", name: "Desk", tools, plugins })(class {})],
    ...server,
  });
  onTestFinished(() => host.dispose());
  const [near, far] = InMemoryTransport.createLinkedPair();
  await host.connect(far, ANN);
  const client = new Client({ name: "test", version: "1" }, ASKABLE);
  await client.connect(near);
  const send = (request, more = {}): Promise<any> =>
    client.callTool({ ...request, ...more }, { allowInputRequired: true });
  const resume = async (runId) =>
    (await send({ name: "codecall:execute", arguments: { resume: runId } })).structuredContent;
  return { host, calls, send, resume };
}

export const APPROVALS = { require: "destructive" };
