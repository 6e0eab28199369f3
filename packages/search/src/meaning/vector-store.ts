import { openGraph } from "#search/platform";
import { Best } from "../best.js";
import type { MeaningOptions } from "../contract.js";
import { explain } from "./explain.js";
import type { Graph } from "./parts.js";
import { dot } from "./vectors.js";

/** How many more neighbours the graph is asked for than are needed, since it is approximate and knows no filter. */
const OVERFETCH = 4;

/** Unit vectors by id. The graph only proposes neighbours: without it, or if it fails, every vector is compared. */
export class VectorStore {
  readonly #vectors = new Map<number, Float32Array>();
  readonly #log: MeaningOptions["log"];
  #wantsGraph: boolean;
  #graph: Graph | undefined;

  constructor({ useHNSW, log }: MeaningOptions) {
    this.#wantsGraph = useHNSW;
    this.#log = log;
  }

  get size(): number {
    return this.#vectors.size;
  }

  get(id: number): Float32Array | undefined {
    return this.#vectors.get(id);
  }

  async add(ids: number[], vectors: Float32Array[]): Promise<void> {
    for (const [position, id] of ids.entries()) this.#vectors.set(id, vectors[position]!);
    if (ids.length > 0) await this.#withGraph((graph) => graph.add(ids, vectors));
  }

  remove(id: number): void {
    if (this.#vectors.delete(id)) void this.#withGraph((graph) => graph.remove(id));
  }

  /** The graph's guess at the `count` nearest ids, to pass to `nearest`. */
  propose(vector: Float32Array, count: number): Promise<number[] | undefined> {
    return this.#withGraph((graph) => graph.nearest(vector, count * OVERFETCH));
  }

  nearest(vector: Float32Array, count: number, accept: (id: number) => boolean, proposed?: number[]): number[] {
    const accepted = proposed?.filter((id) => this.#vectors.has(id) && accept(id)) ?? [];
    if (accepted.length >= count) return accepted;
    const best = new Best(count, accept);
    for (const [id, other] of this.#vectors) {
      // A filter that refused the graph's proposals is narrow, and cheaper to ask than a vector is to compare.
      if (!proposed || accept(id)) best.offer(id, dot(vector, other));
    }
    return best.entries.map(({ slot }) => slot);
  }

  async close(): Promise<void> {
    this.#wantsGraph = false;
    await this.#graph?.close();
  }

  async #withGraph<Value>(work: (graph: Graph) => Promise<Value>): Promise<Value | undefined> {
    if (!this.#wantsGraph) return undefined;
    try {
      return await work((this.#graph ??= openGraph()));
    } catch (error) {
      if (this.#wantsGraph)
        this.#log("warn", `embedding.useHNSW is off, and every vector is compared. ${explain(error).detail}`);
      await this.close();
      return undefined;
    }
  }
}
