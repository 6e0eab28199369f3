import type { ToolEntry } from "../tools/entry.js";
import { FLOWS } from "./flows.js";
import { hooksDeclaredOn } from "./hooks.js";
import { type Hook, type Plan, planOf } from "./run.js";

const CALL = "tools:call-tool";
const CONTEXT_STAGE = FLOWS[CALL].stages.indexOf("createToolCallContext");

/** A server's hooks, and which of them apply to a listing or to a tool. */
export class HookTable {
  readonly #hooks: (Hook & { appId: string | undefined })[] = [];
  readonly #appPlans = new Map<string | undefined, Plan>();
  readonly #toolPlans = new WeakMap<ToolEntry, Plan>();
  #listPlan: Plan | undefined;

  /** Without `appId`, the instance's call hooks are server-wide. */
  add(instance: object, appId: string | undefined): void {
    for (const hook of hooksDeclaredOn(instance)) this.#hooks.push({ ...hook, instance, appId });
  }

  forListing(): Plan {
    return (this.#listPlan ??= planOf("tools:list-tools", this.#hooks));
  }

  forApp(appId: string | undefined): Plan {
    let plan = this.#appPlans.get(appId);
    if (!plan) this.#appPlans.set(appId, (plan = planOf(CALL, this.#applyingTo(appId))));
    return plan;
  }

  /** Adds the hooks on the tool's own class, which exist from the moment that its context does. */
  forTool(tool: ToolEntry, context: object): Plan {
    let plan = this.#toolPlans.get(tool);
    if (plan) return plan;
    const own = hooksDeclaredOn(context).map((hook) => ({ ...hook, instance: undefined }));
    const early = own.find(isTooEarlyForTool);
    if (early) {
      throw new TypeError(
        `The hook "${String(early.name)}" of tool "${tool.name}" would run before the tool exists. Move it to a plugin`,
      );
    }
    plan = own.length === 0 ? this.forApp(tool.appId) : planOf(CALL, [...this.#applyingTo(tool.appId), ...own]);
    this.#toolPlans.set(tool, plan);
    return plan;
  }

  #applyingTo(appId: string | undefined): Hook[] {
    return this.#hooks.filter((hook) => hook.appId === undefined || hook.appId === appId);
  }
}

function isTooEarlyForTool({ flow, stage, kind }: Hook): boolean {
  if (flow !== CALL) return true;
  const position = (FLOWS[CALL].stages as readonly string[]).indexOf(stage);
  return position !== -1 && (position < CONTEXT_STAGE || (position === CONTEXT_STAGE && kind !== "did"));
}
