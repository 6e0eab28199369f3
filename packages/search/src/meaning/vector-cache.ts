import { openFolder } from "#search/platform";
import type { MeaningOptions } from "../contract.js";
import type { Folder } from "./parts.js";
import { decodeSegment, digest, encodeSegment, VERSION } from "./segment.js";
import { dot } from "./vectors.js";

const MAX_VECTORS = 250_000;
const SEGMENT_VECTORS = 1_024;
/** Each save adds a file. Beyond this many small ones, they are merged. */
const MAX_SMALL_SEGMENTS = 16;
/** Embedding services do not repeat themselves to the last digit. */
const SAME_MODEL_SIMILARITY = 0.999;
const ABANDONED_AFTER_MS = 3_600_000;

/**
 * One model's vectors by text, in memory and on disk. A file is written once, under a name of its own and with a
 * checksum, so processes share the folder without locks. A fault of the disk is logged and costs only the caching.
 *
 * Each model has a folder in `cacheDir/codecall-vectors-v1`, and its quantised weights have another. An `embed` function
 * is told from others by `modelName`, its source and its fingerprint. A damaged file is dropped.
 */
export class VectorCache {
  readonly #options: MeaningOptions;
  readonly #fingerprint: Float32Array;
  readonly #vectors = new Map<string, Float32Array>();
  #unsaved = new Map<string, Float32Array>();
  #folder: Folder | undefined;

  /** `fingerprint` is a unit vector that the model made: a name can come to mean another model. */
  constructor(options: MeaningOptions, fingerprint: Float32Array) {
    this.#options = options;
    this.#fingerprint = fingerprint;
  }

  async load(): Promise<void> {
    await this.#guarded(async () => {
      const { cacheDir, modelName, quantized, embed } = this.#options;
      const model = [modelName, embed && String(embed), ...(quantized ? ["quantized"] : [])];
      const id = await digest(new TextEncoder().encode(JSON.stringify(model)));
      const name = Array.from(id.subarray(0, 8), (byte) => byte.toString(16).padStart(2, "0")).join("");
      this.#folder = openFolder(cacheDir, `codecall-vectors-v${VERSION}`, name);
      if (this.#folder) await this.#readAll(this.#folder);
    });
  }

  get(text: string): Float32Array | undefined {
    return this.#vectors.get(text);
  }

  set(text: string, vector: Float32Array): void {
    this.#vectors.set(text, vector);
    if (this.#vectors.size > MAX_VECTORS) this.#vectors.delete(this.#vectors.keys().next().value!);
    if (this.#folder) this.#unsaved.set(text, vector);
  }

  async saveIfFull(): Promise<void> {
    if (this.#unsaved.size >= SEGMENT_VECTORS) await this.save();
  }

  async save(): Promise<void> {
    const [folder, vectors] = [this.#folder, this.#unsaved];
    this.#unsaved = new Map();
    if (folder && vectors.size > 0) await this.#guarded(() => this.#write(folder, vectors));
  }

  async #readAll(folder: Folder): Promise<void> {
    const useless: string[] = [];
    const small = new Map<string, ReadonlyMap<string, Float32Array>>();
    let count = 0;
    // Names start with the time, so this reads the newest first.
    for (const name of (await folder.list()).reverse()) {
      if (!name.endsWith(".vectors")) {
        if (name.endsWith(".tmp") && Date.now() - Number.parseInt(name) > ABANDONED_AFTER_MS) useless.push(name);
        continue;
      }
      const bytes = count < MAX_VECTORS ? await folder.read(name) : undefined;
      const segment = bytes && (await decodeSegment(bytes));
      if (!segment) useless.push(name);
      count += segment?.vectors.size ?? 0;
      if (!segment || !this.#isOwn(segment.fingerprint)) continue;
      for (const [text, vector] of segment.vectors) this.#vectors.set(text, vector);
      if (segment.vectors.size < SEGMENT_VECTORS) small.set(name, segment.vectors);
    }
    if (small.size > MAX_SMALL_SEGMENTS) {
      await this.#write(folder, new Map([...small.values()].flatMap((vectors) => [...vectors])));
      useless.push(...small.keys());
    }
    for (const name of useless) await folder.delete(name);
  }

  #isOwn(fingerprint: Float32Array): boolean {
    const own = this.#fingerprint;
    if (fingerprint.length !== own.length) return false;
    return dot(fingerprint, own) > SAME_MODEL_SIMILARITY || own.every((value, at) => value === fingerprint[at]);
  }

  async #write(folder: Folder, vectors: ReadonlyMap<string, Float32Array>): Promise<void> {
    const bytes = await encodeSegment({ fingerprint: this.#fingerprint, vectors });
    await folder.write(`${Date.now()}-${crypto.randomUUID()}.vectors`, bytes);
  }

  async #guarded(work: () => Promise<void>): Promise<void> {
    try {
      await work();
    } catch (error) {
      this.#folder = undefined;
      this.#options.log("warn", `New vectors are not cached. Point embedding.cacheDir at a writable folder. ${error}`);
    }
  }
}
