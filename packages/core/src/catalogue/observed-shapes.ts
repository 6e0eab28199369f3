import { formOf, mergeShapes, printShape, shapeOf, textOf, withTextForms, type Shape, type TextForm } from "#schema";
import { LRUCache } from "lru-cache";
import { fullNameOf, type Tool } from "../model/tool.js";

interface SeenShape {
  /** A tool that is replaced may return something else. */
  readonly tool: Tool;
  readonly shape: Shape;
  /** What a result that is text has been seen to be. */
  readonly forms: ReadonlySet<TextForm | undefined>;
  readonly printed: string;
  /** Results in a row that taught nothing new. */
  steady: number;
  skipped: number;
}

const MAX_OBSERVATIONS = 5000;
const MAX_CHARS = 8 * 1024 * 1024;
/** Once a shape has held this many times, only one result in as many as it has held is looked at, up to a limit. */
const STEADY = 8;
const MAX_SKIPPED = 32;

/** The keys and types of what tools without an output schema have returned, for each caller. */
export class ObservedShapes {
  readonly #observations = new LRUCache<string, SeenShape>({
    max: MAX_OBSERVATIONS,
    maxSize: MAX_CHARS,
    sizeCalculation: ({ shape }, key) => key.length + JSON.stringify(shape).length,
  });

  /** `onChange` is told whose descriptions are out of date. */
  constructor(private readonly onChange: (caller: string) => void) {}

  observe(caller: string | undefined, tool: Tool, value: unknown): void {
    const text = textOf(value);
    // An output schema says all, but for what a lone text holds.
    const isKnown =
      tool.outputSchema && (text === undefined || Object.keys(tool.outputSchema.properties ?? {}).length > 1);
    if (caller === undefined || value === undefined || isKnown) return;
    const known = this.#find(caller, tool);
    if (known && known.steady >= STEADY && ++known.skipped < Math.min(known.steady, MAX_SKIPPED)) return;
    const shape = known ? mergeShapes(known.shape, shapeOf(value)) : shapeOf(value);
    const forms = new Set([...(known?.forms ?? []), text === undefined ? undefined : formOf(text)]);
    const printed = withTextForms(printShape(shape), forms);
    const same = printed === known?.printed;
    this.#observations.set(keyOf(caller, tool), {
      tool,
      shape,
      forms,
      printed,
      steady: same ? known.steady + 1 : 0,
      skipped: 0,
    });
    if (!same) this.onChange(caller);
  }

  /** A TypeScript type. */
  of(caller: string | undefined, tool: Tool): string | undefined {
    const printed = caller === undefined ? undefined : this.#find(caller, tool)?.printed;
    return tool.outputSchema && !printed?.includes("/*") ? undefined : printed;
  }

  #find(caller: string, tool: Tool): SeenShape | undefined {
    const observation = this.#observations.get(keyOf(caller, tool));
    return observation?.tool === tool ? observation : undefined;
  }
}

function keyOf(caller: string, tool: Tool): string {
  return `${caller.length}:${caller}${fullNameOf(tool)}`;
}
