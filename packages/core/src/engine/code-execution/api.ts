// What code_execution offers its scripts. One that uses `call_tool`, or no tool at all, runs as mcpproxy runs it. One
// that is written for execute, with `callTool` or the namespaces alone, runs as execute runs it.
import { codeExecutionSetup } from "../../guest/setup.js";
import type { RunInput } from "../../journal/run-record.js";
import type { EngineRequest } from "../../model/request.js";
import type { Settings } from "../../model/settings.js";
import type { Access } from "../../policy/access.js";
import { spellInScript } from "../../policy/namespaces.js";
import type { ScriptApi } from "../../script/api.js";
import type { Services } from "../services.js";
import { ScriptCalls, notAllowed, type CallRules } from "./calls.js";

/** What a run keeps, so that it continues as it began even if the config or the stored script has changed. */
export interface StoredOptions extends CallRules {
  readonly language: "javascript" | "typescript";
  readonly storedScript: string | undefined;
}

const OWN_GLOBALS = ["input", "call_tool", "call_tools"];
const TIMERS = ["Timeout", "Interval", "Immediate"].flatMap((kind) => [`set${kind}`, `clear${kind}`]);

const setups = new WeakMap<Settings, string>();

export function codeExecutionApi(services: Services, request: EngineRequest): ScriptApi {
  const { settings } = services;
  const profile = settings.codeExecutionProfile;
  const setup = setups.get(settings) ?? codeExecutionSetup(settings);
  setups.set(settings, setup);
  const common: ScriptApi = {
    setup,
    profile,
    usesSidecar: false,
    consoleGoesTo: "server",
    accessFor: (input) => accessFor(services, request, input),
    operations(input, gate, access) {
      const calls = new ScriptCalls(services, request, gate, optionsOf(input) as StoredOptions);
      return {
        answers: {
          call_tool: (payload) => calls.answer(payload, true),
          call_tools: (payload) => calls.answer(payload, false),
        },
        beforeCall: (name, args) => calls.checkLimits(name, access.unrestricted.find(name), args),
      };
    },
  };
  return {
    ...common,
    globals: { own: OWN_GLOBALS, withheld: TIMERS },
    compileOptions: (input) => ({
      types: optionsOf(input)?.language === "typescript" ? "always" : "never",
      callWrapper: false,
    }),
    alternative: {
      ...common,
      globals: { own: OWN_GLOBALS, withheld: [] },
      profile: { ...profile, features: { ...profile.features, values: "converted" } },
      accepts: (script) => !/\bcall_tools?\b/.test(script),
    },
  };
}

/** Only `code_execution` starts or continues a run under its name, and it always stores the options. */
export function optionsOf({ options }: Partial<RunInput>): StoredOptions | undefined {
  return options as StoredOptions | undefined;
}

/** A server has no namespace until it has started. One that the script cannot mean is neither started nor waited for. */
async function accessFor({ registry, policy }: Services, request: EngineRequest, input: RunInput): Promise<Access> {
  const { script } = input;
  const { allowedServers = [] } = optionsOf(input) ?? {};
  const isAllowed = (appId: string | undefined): boolean => !notAllowed(appId ?? "", allowedServers);
  const absent = registry
    .absentApps()
    .map(({ appId }) => appId)
    .filter(isAllowed);
  const holders = new Set(absent.length > 0 ? script.match(/(?<![\w$.])[\w$]+(?=\s*(?:\??\.|\[))/g) : []);
  const byName = absent.length > 0 && /\b(callTool|getTool)\b/.test(script);
  const named = absent.filter(
    (appId) => holders.has(spellInScript(appId, "javascript") ?? "") || (byName && script.includes(appId)),
  );
  const starting = named.map((appId) => registry.ready(request.signal, appId));
  if (byName) starting.push(registry.ready(request.signal));
  await Promise.all(starting);
  const access = await policy.accessFor(request);
  return access.restrict((tool) => (isAllowed(tool.appId) ? undefined : "is not in allowed_servers"));
}
