import { isOfferedNamespace, type Program, type Verdict } from "#agentscript";
import type { RunInput } from "../journal/run-record.js";
import type { Outage } from "../model/source.js";
import { spellInScript, type Namespaces } from "../policy/namespaces.js";
import type { ScriptApi } from "./api.js";
import type { ScriptServices } from "./services.js";

/** A place where the script calls a method of an app that has no tools now, and so is not a global. */
export interface AbsentAppUse {
  readonly line: number;
  readonly outage: Outage;
}

export interface Compiled {
  /** The one that the script is to run under. */
  readonly api: ScriptApi;
  readonly verdict: Verdict;
  readonly absentAppUses: readonly AbsentAppUse[];
}

/** A script as it was sent, with the namespaces of its caller. */
interface Submitted {
  readonly api: ScriptApi;
  readonly input: RunInput;
  readonly namespaces: Namespaces;
}

export async function compileScript(
  services: ScriptServices,
  submitted: Submitted,
  signal?: AbortSignal,
): Promise<Compiled> {
  const { alternative } = submitted.api;
  const { script } = submitted.input;
  if (!alternative?.accepts(script)) return compileUnder(services, submitted, signal);
  if (/\bcallTool\s*[(<]/.test(script)) return compileUnder(services, { ...submitted, api: alternative }, signal);
  // Only the compiler can tell a namespace from a variable of the same name.
  if ([...submitted.namespaces.names, ...absentNamespaces(services).keys()].some((name) => script.includes(name))) {
    const compiled = await compileUnder(services, { ...submitted, api: alternative }, signal);
    const { verdict, absentAppUses } = compiled;
    if (verdict.kind === "ok" && verdict.program.namespaces.length + absentAppUses.length > 0) return compiled;
  }
  return compileUnder(services, submitted, signal);
}

async function compileUnder(
  { settings, compiler, registry }: ScriptServices,
  { api, input, namespaces }: Submitted,
  signal?: AbortSignal,
): Promise<Compiled> {
  const { language } = api.profile;
  const { enabled, extractionThreshold, allowComposites } = settings.sidecar;
  const offered = namespaces.names.filter((name) => !api.globals?.own.includes(name));
  // Named to the compiler only to learn where the script uses them. The other dialect refuses unknown names itself.
  const absent = language.dialect === "javascript" ? absentNamespaces({ registry }) : new Map<string, Outage>();
  for (const name of [...offered, ...(api.globals?.own ?? [])]) absent.delete(name);
  const options = {
    ...language,
    namespaces: [...offered, ...absent.keys()],
    sidecar: enabled && api.usesSidecar ? { extractionThreshold, allowComposites } : undefined,
    ...api.compileOptions?.(input),
  };
  const verdict = await compiler.compile(input.script, options, signal);
  if (verdict.kind !== "ok" || absent.size === 0) return { api, verdict, absentAppUses: [] };

  const outageOf = (mention: Program["tools"][number]): Outage | undefined =>
    mention.kind === "method" ? absent.get(mention.namespace) : undefined;
  const { namespaces: named, tools } = verdict.program;
  const program = {
    ...verdict.program,
    namespaces: named.filter((name) => !absent.has(name)),
    tools: tools.filter((mention) => !outageOf(mention)),
  };
  const absentAppUses = tools.flatMap((mention) => {
    const outage = outageOf(mention);
    return outage ? [{ line: mention.line, outage }] : [];
  });
  return { api, verdict: { kind: "ok", program }, absentAppUses };
}

function absentNamespaces({ registry }: Pick<ScriptServices, "registry">): Map<string, Outage> {
  const absent = new Map<string, Outage>();
  for (const outage of registry.absentApps()) {
    const name = spellInScript(outage.appId, "javascript");
    if (name && isOfferedNamespace(name, "javascript")) absent.set(name, outage);
  }
  return absent;
}
