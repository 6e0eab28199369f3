import { existsSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { setImmediate } from "node:timers/promises";
import { EmbeddingError } from "../meaning/parts.js";
import { requirePeer, send, serve } from "./serve.js";

type Extract = (text: string, options: object) => Promise<{ data: ArrayLike<number> }>;
interface Transformers {
  pipeline(task: string, model: string, options: object): Promise<Extract>;
}
interface Progress {
  status: string;
  file?: string;
  progress?: number;
}

/** Half the cores are left to the server, and a small model gains nothing from more than four. */
const THREADS = Math.min(4, Math.ceil(availableParallelism() / 2));
/** In order of preference. */
const WEIGHTS = [
  { isQuantized: true, dtype: "q8", file: "model_quantized.onnx" },
  { isQuantized: false, dtype: "fp32", file: "model.onnx" },
];

let extract: Extract;

/** Says whether it took the quantised weights. */
async function load(modelName: string, cacheDir: string, quantized: boolean | undefined): Promise<boolean> {
  const { pipeline } = requirePeer<Transformers>("@huggingface/transformers");
  const allowed = WEIGHTS.filter(({ isQuantized }) => isQuantized === (quantized ?? isQuantized));
  // Weights on disk are used without asking the network, which may be absent or slow to refuse.
  const onDisk = allowed.filter(({ file }) => existsSync(join(cacheDir, modelName, "onnx", file)));
  const attempts = [
    ...onDisk.map((weights) => ({ ...weights, options: { local_files_only: true } })),
    ...allowed.map((weights) => ({ ...weights, options: { progress_callback: downloadReporter(modelName) } })),
  ];
  let cause: unknown;
  for (const { dtype, isQuantized, options } of attempts) {
    try {
      extract = await pipeline("feature-extraction", modelName, {
        cache_dir: cacheDir,
        dtype,
        session_options: { intraOpNumThreads: THREADS, interOpNumThreads: 1 },
        ...options,
      });
      return isQuantized;
    } catch (error) {
      cause = error;
    }
  }
  const needs = quantized ? " With embedding.quantized, the model must have onnx/model_quantized.onnx." : "";
  throw new EmbeddingError(
    `The embedding model could not be loaded. Check embedding.modelName, and let the server download the model or put a whole copy in embedding.cacheDir.${needs}`,
    { cause },
  );
}

async function embed(texts: string[]): Promise<Float32Array[]> {
  const vectors: Float32Array[] = [];
  // One at a time is faster on a CPU than a padded batch, and lets a query in between.
  for (const text of texts) {
    vectors.push(Float32Array.from((await extract(text, { pooling: "mean" })).data));
    await setImmediate();
  }
  return vectors;
}

function downloadReporter(modelName: string): (event: Progress) => void {
  let reported = -1;
  return ({ status, file = "", progress = 0 }) => {
    const quarters = Math.floor(progress / 25);
    if (status !== "progress" || !file.endsWith(".onnx") || quarters <= reported) return;
    reported = quarters;
    send({ progress: `Downloading ${modelName}: ${quarters * 25}%` });
  };
}

const methods = { load, embed };
export type ModelMethods = typeof methods;
serve(methods, "The embedding model failed. Check that embedding.modelName is a feature-extraction model.");
