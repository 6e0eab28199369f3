import { createCodeCall } from "codecall/core";
import { skill, z } from "codecall/host";
import { countTokens } from "gpt-tokenizer/encoding/o200k_base";
import { describe, expect, onTestFinished, test } from "vitest";
import { shared, signedIn, start } from "./harness.js";
import { META_TOOLS, appOf, stub } from "./stubs.js";

const full = { engine: "quickjs", vm: { preset: "full" } };
const tokensOf = (value) => countTokens(JSON.stringify(value));
const listingOf = async ({ server }, caller?) => (await server.listTools(caller)).tools;
const offerOf = (tools) => tools[0].description.split("call it. ")[1];
const apps = (count) => Array.from({ length: count }, (_, at) => appOf(`app-${at}`, { tools: [stub(`tool_${at}`)] }));

async function inProcess(options) {
  const codeCall = await createCodeCall({ sandbox: { engine: "quickjs" }, ...options });
  onTestFinished(() => codeCall.close());
  return codeCall;
}

/** A server that has not connected, until `connect`. */
function lateSource() {
  let tools: any[] = [];
  let changed;
  return {
    start: ({ toolsChanged }) => void (changed = toolsChanged),
    tools: () => tools,
    ready: () => new Promise<void>(() => {}),
    outages: (): any[] => [
      { appId: "banned", state: "forbidden", reason: "it is disabled" },
      ...(tools.length > 0 ? [] : [{ appId: "billing", state: "down", reason: "it is still starting" }]),
    ],
    call: () => Promise.reject(),
    connect() {
      tools = [{ name: "billing.refund", appId: "billing", inputSchema: { type: "object" } }];
      changed();
    },
  };
}

describe("the listing under full", () => {
  test("stays under 800 tokens with 300 apps and approvals, and counts the apps that it does not name", async () => {
    const tools = await listingOf(
      await start({ ...full, approvals: { require: "writes" }, server: { apps: apps(300) } }),
    );
    expect(tokensOf(tools)).toBeLessThan(800);
    expect(offerOf(tools)).toMatch(/^Apps: app-0, app-1, .* and 289 more\.$/);
  });

  test("names only the apps that have a tool for this caller", async () => {
    const desk = await start({
      ...full,
      tools: [stub("close_ticket")],
      includeTools: ({ appId }) => appId !== "filtered",
      server: {
        authorities: { claimsMapping: { roles: "roles" } },
        apps: [
          appOf("payroll", { tools: [stub("pay", { authorities: { roles: { any: ["admin"] } } })] }),
          appOf("filtered", { tools: [stub("a")] }),
          appOf("unlisted", { tools: [stub("b", { visibility: "hidden" })] }),
        ],
      },
    });
    expect(offerOf(await listingOf(desk, signedIn("ann", { roles: ["admin"] })))).toBe("Apps: desk, payroll.");
    expect(offerOf(await listingOf(desk, signedIn("bob")))).toBe("Apps: desk.");
  });

  test("does not wait for a server, and is the same once that has connected", async () => {
    const source = lateSource();
    const desk = await start({ ...full, tools: [stub("a")], sources: [source] });
    const before = await listingOf(desk);
    source.connect();
    expect(offerOf(before)).toBe("Apps: billing, desk.");
    expect(await listingOf(desk)).toEqual(before);
  });

  test("does not name a server before a filter has seen its tools", async () => {
    const source = lateSource();
    const desk = await start({ ...full, tools: [stub("a")], sources: [source], includeTools: () => true });
    expect(offerOf(await listingOf(desk))).toBe("Apps: desk.");
    source.connect();
    expect(offerOf(await listingOf(desk))).toBe("Apps: billing, desk.");
  });

  test("has the skill tools only when there are skills, though they can always be called", async () => {
    const without = await start(full);
    expect(await without.listed()).toEqual(META_TOOLS.slice(0, 4));
    expect((await without.call("searchSkills", { queries: ["refund"] })).structuredContent.skills).toEqual([]);
    const skills = [skill({ name: "refunds", description: "How to refund", instructions: "Ask first." })];
    expect(await (await start({ ...full, app: { skills } })).listed()).toEqual(META_TOOLS);
  });

  test("of createCodeCall names apps and plain functions, in under 800 tokens", async () => {
    const tools = { get_ticket: { execute: () => 1 }, wipe: { execute: () => 1 } };
    const codeCall = await inProcess({ tools, sources: [lateSource()] });
    expect(offerOf(codeCall.tools())).toBe("Apps: billing. Other tools: get_ticket, wipe.");
    expect(tokensOf(codeCall.tools())).toBeLessThan(800);
    const filtered = await inProcess({ tools, includeTools: ({ name }) => name !== "wipe" });
    expect(offerOf(filtered.tools())).toBe("Tools: get_ticket.");
  });

  test("names the helpers, less those that are switched off", async () => {
    const helpersOf = async (vm) =>
      (await inProcess({ vm }))
        .tools()[2]
        .description.match(/\b(Buffer|DOMParser|CSV|YAML|parseLiteral|crypto|store|load)(?=[,.(][^ ]| [A-Z]|, )/g);
    const all = ["Buffer", "DOMParser", "CSV", "YAML", "parseLiteral", "crypto", "store", "load"];
    expect(await helpersOf({})).toEqual(all);
    expect(await helpersOf({ preset: "metered" })).toEqual(all.slice(0, 6));
    const { description } = (await inProcess({ vm: { disabledGlobals: ["CSV", "store"] } })).tools()[2];
    expect(description).toContain("DOMParser, YAML.parse");
    expect(description).not.toContain("store(");
  });
});

describe("a search under full", () => {
  const inputSchema = { id: z.string(), status: z.enum(["open", "closed"]).optional(), limit: z.number().optional() };
  const description =
    "Works on one ticket of the help desk, and gives its id, its status and the time of its last change.";
  const tools = Array.from({ length: 12 }, (_, at) => stub(`ticket_step_${at}`, { description, inputSchema }));
  const desk = shared({ ...full, tools });

  test("gives five hits in under 500 tokens", async () => {
    const found = await (await desk()).search(["help desk ticket"]);
    expect(found.tools).toHaveLength(5);
    expect(tokensOf(found)).toBeLessThan(500);
  });

  test("obeys a topK in the request or the options, and bounds that the listing leaves out", async () => {
    expect((await (await desk()).search(["ticket"], { topK: 11 })).tools).toHaveLength(11);
    expect((await (await start({ ...full, tools, topK: 8 })).search(["ticket"])).tools).toHaveLength(8);
    await expect((await desk()).search(["ticket"], { topK: 51 })).rejects.toThrow("expected number to be <=50");
  });
});
