import { AuditLoggerService, CodeCallPlugin } from "codecall";
import { App, FrontMcpInstance } from "codecall/host";
import { afterAll, describe, onTestFinished } from "vitest";
import { hasIsolatedVm } from "../../sandbox/test/harness.js";

/** Defines the same tests for each engine. On Node 20 those for isolated-vm are skipped, and say so. */
export function onBothEngines(title, define) {
  for (const engine of ["isolated-vm", "quickjs"]) {
    const skipped = engine === "isolated-vm" && !hasIsolatedVm;
    const note = skipped ? ` (skipped: isolated-vm does not load on Node ${process.versions.node})` : "";
    describe.skipIf(skipped)(`${title} on ${engine}${note}`, () => define(engine));
  }
}

/** The config of a server with one app, `desk`, that has these tools and CodeCall. `events` collects the audit events. */
export function configOf({ tools = [], engine, server = {}, app = {}, ...options }: any, events: any[] = []) {
  const plugin = CodeCallPlugin.init({ ...options, sandbox: { engine, ...options.sandbox } });
  const listener = {
    provide: Symbol("listener"),
    inject: () => [AuditLoggerService],
    useFactory: (audit) => audit.subscribe((event) => events.push(event)),
  };
  const { plugins = [], providers = [], ...members } = app;
  @App({
    id: "desk",
    name: "Desk",
    tools,
    plugins: [plugin, ...plugins],
    providers: [listener, ...providers],
    ...members,
  })
  class Desk {}
  const info = { name: "desk", version: "1.0.0" };
  return { info, logging: { level: "off" }, ...server, apps: [Desk, ...(server.apps ?? [])] };
}

async function open(setup) {
  const events: any[] = [];
  const server = await FrontMcpInstance.createDirect(configOf(setup, events));
  const call = (name, args, caller?): Promise<any> => server.callTool(`codecall:${name}`, args, caller);
  const data = async (name, args, caller?) => (await call(name, args, caller)).structuredContent;
  return {
    server,
    events,
    call,
    search: (queries, args = {}, caller?) => data("search", { queries, ...args }, caller),
    describe: (toolNames, args = {}, caller?) => data("describe", { toolNames, ...args }, caller),
    invoke: (tool, input = {}, caller?) => call("invoke", { tool, input }, caller),
    /** Short scripts are padded to the 23 characters that the AgentScript presets ask for. */
    execute: (script, args = {}, caller?) => data("execute", { script: script?.padEnd(23), ...args }, caller),
    listed: async (caller?) => (await server.listTools(caller)).tools.map((tool) => tool.name),
  };
}

/** A server for one test. */
export async function start(setup) {
  const desk = await open(setup);
  onTestFinished(() => desk.server.dispose());
  return desk;
}

/** A server that the tests of one block share, since each start costs a sandbox. It starts on first use. */
export function shared(setup) {
  let opening: ReturnType<typeof open> | undefined;
  afterAll(async () => (await opening)?.server.dispose());
  return () => (opening ??= open(setup));
}

export const signedIn = (sub, claims = {}) => ({ authContext: { user: { sub, ...claims } } });
