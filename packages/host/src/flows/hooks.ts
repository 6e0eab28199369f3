import { FLOWS, type FlowCtxOf, type FlowName, type StageOf } from "./flows.js";

export type HookKind = "will" | "around" | "stage" | "did";

export interface HookOptions<Flow extends FlowName> {
  /** Lower runs first, and ties run in the order of registration. Default 0. */
  priority?: number;
  /** The hook is skipped when this gives false. */
  filter?: (ctx: FlowCtxOf<Flow>) => boolean | Promise<boolean>;
}

/** Serves as a standard decorator, as a legacy one, and as a plain call: `hook(MyPlugin.prototype, "method")`. */
export interface HookDecorator {
  (method: (...args: never[]) => unknown, context: ClassMethodDecoratorContext): void;
  (prototype: object, name: string | symbol, descriptor?: PropertyDescriptor): void;
}

/** An `Around` hook also gets `next()`. `Did` hooks are skipped once something has thrown. */
export type HookFamily<Flow extends FlowName> = Record<
  "Will" | "Around" | "Stage" | "Did",
  (stage: StageOf<Flow>, options?: HookOptions<Flow>) => HookDecorator
>;

export interface HookDeclaration {
  readonly flow: FlowName;
  readonly stage: string;
  readonly kind: HookKind;
  readonly priority: number;
  readonly filter: ((ctx: never) => boolean | Promise<boolean>) | undefined;
  readonly name: string | symbol;
  readonly methodOf: (instance: object) => unknown;
}

/** Keyed by prototype in the legacy form, and by instance in the standard one, which never sees the prototype. */
const declared = new WeakMap<object, HookDeclaration[]>();

function record(holder: object, hook: HookDeclaration): void {
  declared.set(holder, [...(declared.get(holder) ?? []), hook]);
}

/** Base classes first. A method that is overridden and marked again runs once, with its later options. */
export function hooksDeclaredOn(instance: object): HookDeclaration[] {
  const hooks: HookDeclaration[] = [];
  for (let holder: object | null = instance; holder; holder = Object.getPrototypeOf(holder) as object | null) {
    hooks.unshift(...(declared.get(holder) ?? []));
  }
  const same = (a: HookDeclaration, b: HookDeclaration): boolean =>
    a.flow === b.flow && a.stage === b.stage && a.kind === b.kind && a.methodOf(instance) === b.methodOf(instance);
  return hooks.filter((hook) => hooks.findLast((other) => same(hook, other)) === hook);
}

export function FlowHooksOf<Flow extends FlowName>(flow: Flow): HookFamily<Flow> {
  if (!Object.hasOwn(FLOWS, flow)) {
    throw new TypeError(`There is no flow "${flow}". The flows are ${Object.keys(FLOWS).join(", ")}`);
  }
  const stages: readonly string[] = [...FLOWS[flow].stages, ...FLOWS[flow].always];
  const decoratorFor =
    (kind: HookKind) =>
    (stage: string, { priority = 0, filter }: HookOptions<Flow> = {}): HookDecorator => {
      if (!stages.includes(stage)) {
        throw new TypeError(`The flow ${flow} has no stage "${stage}". Its stages are ${stages.join(", ")}`);
      }
      if (typeof priority !== "number" || Number.isNaN(priority)) throw new TypeError("A hook's priority is a number");
      const hook = { flow, stage, kind, priority, filter };
      return (target: object, key: string | symbol | ClassMethodDecoratorContext) => {
        const standard = typeof key === "object";
        const name = standard ? key.name : key;
        const isMethod = standard
          ? key.kind === "method" && !key.static
          : typeof target !== "function" && typeof Reflect.get(target, name) === "function";
        if (!isMethod) throw new TypeError(`The hook "${String(name)}" must be an instance method`);
        if (!standard) return record(target, { ...hook, name, methodOf: (instance) => Reflect.get(instance, name) });
        key.addInitializer(function () {
          record(this as object, { ...hook, name, methodOf: (instance) => key.access.get(instance) });
        });
      };
    };
  return {
    Will: decoratorFor("will"),
    Around: decoratorFor("around"),
    Stage: decoratorFor("stage"),
    Did: decoratorFor("did"),
  };
}

export const ToolHook: HookFamily<"tools:call-tool"> = FlowHooksOf("tools:call-tool");
export const ListToolsHook: HookFamily<"tools:list-tools"> = FlowHooksOf("tools:list-tools");
