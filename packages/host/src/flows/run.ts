import { asError } from "../errors.js";
import { andThen, isPending } from "../maybe.js";
import { FLOWS, type FlowName, type FlowState } from "./flows.js";
import type { HookDeclaration, HookKind } from "./hooks.js";

/** Thrown by `respond()` to unwind to the flow. It is no `Error`, so that it costs no stack trace. */
export class EarlyAnswer {
  readonly value: unknown;

  constructor(value: unknown) {
    this.value = value;
  }
}

export interface Hook extends HookDeclaration {
  /** The `this` of its method. A tool's own hooks have none until a call makes its context. */
  readonly instance: object | undefined;
}

/** The hooks of each stage that has any, in running order. */
export type Plan = ReadonlyMap<string, Readonly<Record<HookKind, Hook[]>>>;

export function planOf(flow: FlowName, hooks: readonly Hook[]): Plan {
  const plan = new Map<string, Record<HookKind, Hook[]>>();
  for (const hook of hooks.filter((each) => each.flow === flow).sort((a, b) => a.priority - b.priority)) {
    const stage = plan.get(hook.stage) ?? { will: [], around: [], stage: [], did: [] };
    stage[hook.kind].push(hook);
    plan.set(hook.stage, stage);
  }
  return plan;
}

class State {
  set(key: string | object, value?: unknown): void {
    Object.assign(this, typeof key === "object" ? key : { [key]: value });
  }

  get required(): object {
    return new Proxy(this, {
      get(state, key) {
        const value: unknown = Reflect.get(state, key);
        if (value === undefined) throw new Error(`The flow's state has no "${String(key)}" at this stage`);
        return value;
      },
    });
  }
}

/** One run of a flow, which is also the `ctx` that its hooks get. */
export abstract class FlowRun<Fields extends { error?: Error }> {
  readonly state: FlowState<Fields>;
  /** A stage may swap it: which hooks apply depends on the tool that is found. */
  protected plan: Plan;

  constructor(fields: Fields, plan: Plan) {
    // State has the methods and `fields` has the rest.
    this.state = Object.assign(new State(), fields) as unknown as FlowState<Fields>;
    this.plan = plan;
  }

  respond(result: unknown): never {
    throw new EarlyAnswer(result);
  }

  fail(error: Error): never {
    throw error;
  }

  protected abstract work(stage: string): unknown;
  protected abstract answer(value: unknown, stage: string): void;
  protected abstract hookTarget(): object | undefined;
  /** Runs ahead of a stage's hooks. What it throws ends the flow. */
  protected enter?(stage: string): void;

  /** Leaves a failure in `state.error`, and never rejects. */
  protected async runStages(flow: FlowName): Promise<void> {
    for (const stage of FLOWS[flow].stages) {
      try {
        this.enter?.(stage);
        const running = this.#runStage(stage);
        if (isPending(running)) await running;
      } catch (thrown) {
        this.#end(thrown, stage);
        break;
      }
    }
    for (const stage of FLOWS[flow].always) {
      try {
        const running = this.#runStage(stage);
        if (isPending(running)) await running;
      } catch (thrown) {
        this.#end(thrown, stage);
      }
    }
  }

  #end(thrown: unknown, stage: string): void {
    try {
      if (!(thrown instanceof EarlyAnswer)) throw thrown;
      this.state.error = undefined;
      this.answer(thrown.value, stage);
    } catch (error) {
      this.state.error ??= asError(error);
    }
  }

  /** Stays synchronous for as long as the stage and its hooks do: most of a call's stages never wait. */
  #runStage(stage: string): unknown {
    const hooks = this.plan.get(stage);
    const ran = hooks
      ? andThen(this.#runEach(hooks.will, 0), () => this.#runAround(stage, hooks.around, 0))
      : this.work(stage);
    return isPending(ran) ? ran.then(() => this.#runAfter(stage, "did")) : this.#runAfter(stage, "did");
  }

  #runAround(stage: string, around: readonly Hook[], index: number): unknown {
    const hook = around[index];
    if (!hook) return andThen(this.work(stage), () => this.#runAfter(stage, "stage"));
    const rest = (): unknown => this.#runAround(stage, around, index + 1);
    const wrap = async (): Promise<void> => {
      let running: Promise<void> | undefined;
      let settled = false;
      const next = (): Promise<void> => {
        if (running && !settled) throw new Error(`The hook "${String(hook.name)}" called next() while it was running`);
        settled = false;
        running = (async () => void (await rest()))().finally(() => (settled = true));
        // Reported below if the hook does not wait for it.
        running.catch(() => {});
        return running;
      };
      await this.#invoke(hook, next);
      return settled ? undefined : running;
    };
    return andThen(this.#applies(hook), (applies) => (applies ? wrap() : rest()));
  }

  #runAfter(stage: string, kind: "stage" | "did"): unknown {
    const hooks = this.plan.get(stage);
    return hooks && this.#runEach(hooks[kind], 0);
  }

  #runEach(hooks: readonly Hook[], index: number): unknown {
    const hook = hooks[index];
    if (!hook) return undefined;
    const ran = andThen(this.#applies(hook), (applies) => applies && this.#invoke(hook));
    return andThen(ran, () => this.#runEach(hooks, index + 1));
  }

  #applies({ filter }: Hook): boolean | Promise<boolean> {
    return filter ? filter(this as never) : true;
  }

  #invoke(hook: Hook, next?: () => Promise<void>): unknown {
    const instance = hook.instance ?? this.hookTarget();
    return instance && Reflect.apply(hook.methodOf(instance) as () => unknown, instance, [this, next]);
  }
}
