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

let extract: Extract;

async function load(modelName: string, cacheDir: string): Promise<void> {
  const { pipeline } = requirePeer<Transformers>("@huggingface/transformers");
  const open = (options: object): Promise<Extract> =>
    pipeline("feature-extraction", modelName, {
      cache_dir: cacheDir,
      dtype: "fp32",
      session_options: { intraOpNumThreads: THREADS, interOpNumThreads: 1 },
      ...options,
    });
  const download = (): Promise<Extract> => open({ progress_callback: downloadReporter(modelName) });
  try {
    // A model on disk is used without asking the network, which may be absent or slow to refuse.
    const isOnDisk = existsSync(join(cacheDir, modelName, "onnx", "model.onnx"));
    extract = await (isOnDisk ? open({ local_files_only: true }).catch(download) : download());
  } catch (cause) {
    throw new EmbeddingError(
      "The embedding model could not be loaded. Check embedding.modelName, and let the server download the model or put a whole copy in embedding.cacheDir.",
      { cause },
    );
  }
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
