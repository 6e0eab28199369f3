import { DynamicPlugin, Plugin, ToolHook, z } from "codecall/host";
import { describe, expect, test } from "vitest";
import { shared, signedIn, start } from "./harness.js";
import { META_TOOLS, appOf, namesOf, stub } from "./stubs.js";

const engine = "quickjs";

const METADATA = {
  plain: {},
  enabled: { codecall: { enabledInCodeCall: true } },
  disabled: { codecall: { enabledInCodeCall: false } },
  shown: { codecall: { visibleInListTools: true } },
  unshown: { codecall: { visibleInListTools: false } },
  hidden: { visibility: "hidden", codecall: { enabledInCodeCall: true } },
  hidden_shown: { visibility: "hidden", codecall: { enabledInCodeCall: true, visibleInListTools: true } },
  undiscoverable: { hideFromDiscovery: true, codecall: { enabledInCodeCall: true } },
  internal: { visibility: "internal", codecall: { enabledInCodeCall: true, visibleInListTools: true } },
  agent: { availableWhen: { surface: ["agent"] }, codecall: { enabledInCodeCall: true, visibleInListTools: true } },
  mcp: { availableWhen: { surface: ["agent", "mcp"] }, codecall: { enabledInCodeCall: true } },
  filtered: { annotations: { destructiveHint: true }, codecall: { enabledInCodeCall: true } },
  "system:a": { codecall: { enabledInCodeCall: true } },
  "internal:a": { codecall: { enabledInCodeCall: true } },
  __a: { codecall: { enabledInCodeCall: true } },
};
const NAMES = Object.keys(METADATA);
const everyKind = Object.entries(METADATA).map(([name, metadata]) =>
  stub(name, { description: "A tool", ...metadata }),
);
const includeTools = ({ annotations }) => !annotations?.destructiveHint;

const BY_DEFAULT = "plain enabled shown unshown mcp";
const BUT_UNSHOWN = "plain enabled disabled shown mcp filtered system:a internal:a __a";

describe.each([
  ["codecall_only", { mode: "codecall_only" }, BY_DEFAULT, "shown"],
  ["codecall_only, for no app in particular", { appIds: [] }, BY_DEFAULT, "shown"],
  [
    "codecall_only, for another app",
    { appIds: ["billing"] },
    BY_DEFAULT,
    BUT_UNSHOWN.replace("shown", "shown unshown"),
  ],
  ["codecall_opt_in", { mode: "codecall_opt_in" }, "enabled mcp", BUT_UNSHOWN],
  ["metadata_driven", { mode: "metadata_driven" }, BY_DEFAULT, BUT_UNSHOWN],
])("%s", (_, options, usableNames, listedNames) => {
  const desk = shared({ engine, tools: everyKind, includeTools, ...options });
  const [usable, listed] = [usableNames.split(" "), listedNames.split(" ")];

  test(`CodeCall may use: ${usableNames}`, async () => {
    const { search, describe, invoke } = await desk();
    const found = await search(["tool"], { topK: 50, minRelevanceScore: 0 });
    expect(namesOf(found.tools).sort()).toEqual(usable.toSorted());
    expect(found.totalAvailableTools).toBe(usable.length);
    expect(namesOf((await describe([...NAMES, ...META_TOOLS])).tools)).toEqual(usable);
    const results = await Promise.all(NAMES.map((name) => invoke(name)));
    expect(results.flatMap((result) => result.structuredContent?.ran ?? [])).toEqual(usable);
  });

  test(`the listing has the six, and: ${listedNames}`, async () => {
    expect(await (await desk()).listed()).toEqual([...listed, ...META_TOOLS]);
  });

  test("a client can call what is listed, and a hidden tool that opts in", async () => {
    const { server } = await desk();
    for (const name of NAMES) {
      for (const spelling of [name, `desk:${name}`]) {
        const outcome = await server.callTool(spelling).then(
          (result) => result.structuredContent,
          ({ code, message }) => ({ code, message }),
        );
        const refusal = { code: "TOOL_NOT_FOUND", message: `Tool "${spelling}" not found` };
        expect(outcome).toEqual([...listed, "hidden_shown"].includes(name) ? { ran: name } : refusal);
      }
    }
  });
});

describe("a tool that is out of the listing", () => {
  const stages: string[] = [];
  @Plugin({ name: "watcher" })
  class Watcher extends DynamicPlugin<object> {
    @ToolHook.Did("findTool", { priority: -1000 })
    found({ state }) {
      stages.push(`found ${state.tool.name}`);
    }
    @ToolHook.Will("execute")
    executing({ state }) {
      stages.push(`executing ${state.tool.name}`);
    }
  }
  const desk = shared({
    engine,
    app: { plugins: [Watcher] },
    tools: [
      stub("wipe", { inputSchema: { id: z.string() }, authorities: { roles: { any: ["admin"] } } }),
      stub("tidy", { codecall: { enabledInCodeCall: false } }),
      stub("nightly", { codecall: { visibleInListTools: true } }, (_, context) => context.callTool("tidy")),
    ],
  });

  test("is refused before its input, its authorities or any hook", async () => {
    const { server } = await desk();
    await expect(server.callTool("wipe", { id: 7 })).rejects.toMatchObject({ code: "TOOL_NOT_FOUND" });
    expect(stages).toEqual([]);
  });

  test("is still reached by another tool", async () => {
    expect((await (await desk()).server.callTool("nightly")).structuredContent).toEqual({ ran: "tidy" });
    expect(stages).toEqual(["found nightly", "executing nightly", "found tidy", "executing tidy"]);
  });
});

describe("includeTools", () => {
  const seen = new Map();
  let answer: any = () => true;
  const annotations = { destructiveHint: true };
  const desk = shared({
    engine,
    includeTools: (tool) => (seen.set(tool.name, tool), answer(tool)),
    tools: [
      stub("purge", { description: "Purge", tags: ["own"], annotations }),
      stub("sync", { tags: ["own"], codecall: { appId: "crm", source: "openapi", tags: ["given"] } }),
    ],
  });

  test("is told about the tool, with the overrides in its codecall field", async () => {
    const { tools } = await (await desk()).describe(["purge", "sync"]);
    expect(tools.map(({ appId }) => appId)).toEqual(["desk", "crm"]);
    expect(seen.get("purge")).toEqual({
      name: "purge",
      fullName: "desk:purge",
      appId: "desk",
      description: "Purge",
      tags: ["own"],
      source: undefined,
      annotations,
      metadata: expect.objectContaining({ name: "purge", annotations }),
    });
    expect(seen.get("sync")).toMatchObject({ appId: "crm", source: "openapi", tags: ["given"] });
  });

  test.each([
    ["returns false", () => false, "is excluded by includeTools"],
    ["is async", async () => true, "is excluded because includeTools returned a promise instead of a boolean"],
    [
      "throws",
      () => {
        throw new Error("no flags");
      },
      "is excluded because includeTools threw: no flags",
    ],
  ])("refuses the tool when it %s", async (_, filter, reason) => {
    const { invoke, events } = await desk();
    answer = filter;
    expect((await invoke("purge")).isError).toBe(true);
    expect(events.at(-2).data).toEqual({ blocked: "purge", reason: `Tool "purge" ${reason}` });
  });
});

describe("two apps", () => {
  const billing = appOf("billing", {
    tools: [stub("status", {}, () => ({ ran: "billing" })), stub("get_invoice"), stub("export")],
  });
  const desk = shared({
    engine,
    appIds: ["desk"],
    tools: [stub("status"), stub("get_ticket"), stub("export", { codecall: { enabledInCodeCall: false } }, () => 0)],
    server: { apps: [billing] },
  });

  test("appIds unlists only the named app, and narrows neither search nor calls", async () => {
    const { listed, search, invoke } = await desk();
    expect(await listed()).toEqual([...META_TOOLS, "status", "get_invoice", "export"]);
    expect(namesOf((await search(["get"])).tools)).toEqual(["get_ticket", "get_invoice"]);
    expect((await invoke("get_invoice")).structuredContent).toEqual({ ran: "get_invoice" });
  });

  test("a client's call by a shared name reaches the tool that is listed", async () => {
    expect((await (await desk()).server.callTool("status")).structuredContent).toEqual({ ran: "billing" });
  });

  test("usable tools that share a name go by their full names, and the bare one means the first", async () => {
    const { search, invoke } = await desk();
    expect(namesOf((await search(["status"])).tools)).toEqual(["desk:status", "billing:status"]);
    expect((await invoke("status")).structuredContent).toEqual({ ran: "status" });
    expect((await invoke("billing:status")).structuredContent).toEqual({ ran: "billing" });
  });

  test("a refused tool does not claim its name", async () => {
    const { search, invoke } = await desk();
    expect((await search(["export"])).tools).toMatchObject([{ name: "export", appId: "billing" }]);
    expect((await invoke("export")).structuredContent).toEqual({ ran: "export" });
    expect((await invoke("desk:export")).isError).toBe(true);
  });
});

test("a tool that is added or removed while serving is found, or gone, at once", async () => {
  const { server, search, describe, invoke, listed } = await start({ engine, tools: [stub("ping")] });
  const view = async (caller = signedIn("ann")) => ({
    found: namesOf((await search(["archive"], {}, caller)).tools),
    notFound: (await describe(["archive"], {}, caller)).notFound,
    ran: (await invoke("archive", {}, caller)).structuredContent?.ran,
  });
  const absent = { found: [], notFound: ["archive"], ran: undefined };
  expect(await view()).toEqual(absent);
  server.scope.tools.add(stub("archive"), "desk");
  expect(await view()).toEqual({ found: ["archive"], notFound: undefined, ran: "archive" });
  expect(await listed()).toEqual(META_TOOLS);
  server.scope.tools.remove("archive");
  expect(await view()).toEqual(absent);
});
