import fc from "fast-check";
import { expect, test } from "vitest";
import { onBothEngines, signedIn, start } from "./harness.js";
import { appOf, namesOf, stub } from "./stubs.js";

const APPS = ["desk", "billing"];
const NAMES = ["open", "close", "note.add", "note.pin", "vault.seal", "system:halt", "__probe"];
const SPELLINGS = [...NAMES, "note_add", "vault_seal", "desk:open", "billing:open", "billing:note.add"];
const WORDS = ["ticket", "invoice", "payroll", "merger"];

const rarely = (value) => fc.oneof({ arbitrary: fc.constant(undefined), weight: 4 }, value);
const flag = fc.constantFrom(undefined, true, true, false);
const specs = fc.uniqueArray(
  fc.record({
    app: fc.constantFrom(...APPS),
    name: fc.constantFrom(...NAMES),
    words: fc.subarray(WORDS),
    enabledInCodeCall: flag,
    visibleInListTools: flag,
    visibility: rarely(fc.constantFrom("hidden", "internal")),
    surface: rarely(fc.constantFrom(["agent"], ["mcp"])),
    role: fc.constantFrom(undefined, undefined, "agent", "admin"),
    destructiveHint: rarely(fc.boolean()),
  }),
  { selector: ({ app, name }) => `${app}:${name}`, minLength: 4, maxLength: 12 },
);

/** The policy, written out again from the manual. */
const isUsable = (spec, roles, { mode, includeTools }) =>
  spec.visibility === undefined &&
  !/^(system:|__)/.test(spec.name) &&
  (spec.enabledInCodeCall ?? mode !== "codecall_opt_in") &&
  !(includeTools && spec.destructiveHint) &&
  spec.surface?.[0] !== "agent" &&
  (spec.role === undefined || roles.includes(spec.role));

function install({ server: { scope } }, wanted) {
  for (const appId of APPS) {
    const add = wanted
      .filter(({ app }) => app === appId)
      .map(({ name, words, enabledInCodeCall, visibleInListTools, visibility, surface, role, destructiveHint }) => {
        const metadata = {
          description: ["Record", ...words].join(" "),
          codecall: { enabledInCodeCall, visibleInListTools },
          visibility,
          availableWhen: { surface },
          authorities: role && { roles: { any: [role] } },
          annotations: { destructiveHint },
        };
        return stub(name, metadata, () => ({ ran: `${appId}:${name}` }));
      });
    const remove = scope.tools.list().filter((tool) => tool.owner.id === appId);
    scope.tools.update({ appId, add, remove });
  }
}

/** Everything that a caller can learn through the meta-tools. A run's id is random, so it is left out. */
async function observe({ search, describe, invoke, execute }, caller) {
  const run = async (script, args = {}) => ({ ...(await execute(script, args, caller)), runId: undefined });
  const everyName = JSON.stringify(SPELLINGS);
  return {
    all: await search(["record"], { topK: 50, minRelevanceScore: 0 }, caller),
    scored: await search([...WORDS, "payrol", "open"], { excludeToolNames: SPELLINGS.slice(1, 4) }, caller),
    nothing: await search(["zzzz"], {}, caller),
    described: await describe(SPELLINGS, {}, caller),
    invoked: await Promise.all(SPELLINGS.map((name) => invoke(name, {}, caller))),
    // Through an alias, since a name that is written out may be refused before the script starts.
    scripted: await run(`const call = callTool;
      return parallel(${everyName}, async (name) => [getTool(name), await call(name, {}, { throwOnError: false })]);`),
    namespaced: await run("return [Object.keys(note), await note.add()];"),
    unknownGlobal: await run("return vault.seal() + other;"),
    narrowed: await run("return callTool('close', {});", { allowedTools: ["open", "vault.seal"] }),
  };
}

const includeTools = ({ annotations }) => !annotations?.destructiveHint;
const OPTIONS = [
  { mode: "codecall_only", appIds: ["desk"], includeTools },
  { mode: "codecall_opt_in", vm: { preset: "full" } },
  { mode: "metadata_driven", toolNames: "portable", includeTools },
];

onBothEngines("the policy", (engine) => {
  test.each(OPTIONS)("is one decision, and a refused tool looks like a missing one: $mode", async (options) => {
    const setup = { engine, ...options, server: { apps: [appOf("billing", {})] } };
    const [whole, lacking] = await Promise.all([start(setup), start(setup)]);
    const property = fc.asyncProperty(specs, fc.subarray(["agent", "admin"]), async (tools, roles) => {
      const usable = tools.filter((spec) => isUsable(spec, roles, options));
      install(whole, tools);
      install(lacking, usable);
      const caller = signedIn("ann", { roles });
      const [seen, seenWithout] = await Promise.all([observe(whole, caller), observe(lacking, caller)]);
      expect(seen).toEqual(seenWithout);

      const fullName = ({ name, appId }) => (name.startsWith(`${appId}:`) ? name : `${appId}:${name}`);
      expect(seen.all.tools.map(fullName).sort()).toEqual(usable.map(({ app, name }) => `${app}:${name}`).sort());
      expect(seen.all.totalAvailableTools).toBe(usable.length);

      const described = seen.described.tools;
      const resolves = SPELLINGS.map((name) => !seen.described.notFound?.includes(name));
      const invoked = seen.invoked.map((result) => result.structuredContent?.ran);
      expect(NAMES.filter((_, at) => resolves[at])).toEqual(NAMES.filter((name) => namesOf(usable).includes(name)));
      expect(invoked.map(Boolean)).toEqual(resolves);
      expect(invoked.filter(Boolean)).toEqual(described.map(fullName));
      expect(seen.scripted.result.map(([, call]) => call.data?.ran)).toEqual(invoked);
      expect(seen.scripted.result.flatMap(([tool]) => tool?.name ?? [])).toEqual(namesOf(described));
    });
    await fc.assert(property, { seed: engine === "quickjs" ? 1 : 2, numRuns: 8 });
  });
});
