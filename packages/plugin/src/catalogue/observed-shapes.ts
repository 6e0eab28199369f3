import type { ToolEntry } from "codecall/host";
import { LRUCache } from "lru-cache";
import { mergeShapes, printShape, shapeOf, type Shape } from "#schema";

interface Observation {
  /** A tool that is replaced may return something else. */
  readonly tool: ToolEntry;
  readonly shape: Shape;
  readonly printed: string;
  /** Results in a row that taught nothing new. */
  steady: number;
  skipped: number;
}

const MAX_OBSERVATIONS = 5000;
/** Once a shape has held this many times, only one result in as many is looked at. */
const STEADY = 8;

/** The keys and types of what tools without an output schema have returned, for each caller. */
export class ObservedShapes {
  readonly #observations = new LRUCache<string, Observation>({ max: MAX_OBSERVATIONS });

  /** `onChange` is told whose descriptions are out of date. */
  constructor(private readonly onChange: (caller: string) => void) {}

  observe(caller: string | undefined, tool: ToolEntry, value: unknown): void {
    if (caller === undefined || value === undefined || tool.outputSchema) return;
    const known = this.#find(caller, tool);
    if (known && known.steady >= STEADY && ++known.skipped % STEADY !== 0) return;
    const shape = known ? mergeShapes(known.shape, shapeOf(value)) : shapeOf(value);
    const printed = printShape(shape);
    const same = printed === known?.printed;
    this.#observations.set(keyOf(caller, tool), {
      tool,
      shape,
      printed,
      steady: same ? known.steady + 1 : 0,
      skipped: 0,
    });
    if (!same) this.onChange(caller);
  }

  /** A TypeScript type. */
  of(caller: string | undefined, tool: ToolEntry): string | undefined {
    return caller === undefined ? undefined : this.#find(caller, tool)?.printed;
  }

  #find(caller: string, tool: ToolEntry): Observation | undefined {
    const observation = this.#observations.get(keyOf(caller, tool));
    return observation?.tool === tool ? observation : undefined;
  }
}

function keyOf(caller: string, tool: ToolEntry): string {
  return `${caller.length}:${caller}${tool.fullName}`;
}
