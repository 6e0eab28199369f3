import { resolve } from "node:path";
import type { MeaningOptions } from "../contract.js";
import type { Model } from "../meaning/parts.js";
import { Child } from "./child.js";
import type { ModelMethods } from "./model-process.js";

interface Running {
  readonly child: Child<ModelMethods>;
  readonly loaded: Promise<boolean>;
  users: number;
}

/** Indexes that use one model share its process, and so its download and its memory. */
const running = new Map<string, Running>();

export function openModel(options: MeaningOptions): Model {
  const cacheDir = resolve(options.cacheDir);
  const id = JSON.stringify([options.modelName, cacheDir, options.quantized]);
  const known = running.get(id);
  const model = known && !known.child.hasStopped ? known : start(options, cacheDir);
  running.set(id, model);
  model.users++;
  return {
    load: () => model.loaded,
    embed: (texts) => model.child.call("embed", texts),
    async close() {
      if (--model.users > 0) return;
      if (running.get(id) === model) running.delete(id);
      await model.child.close();
    },
  };
}

function start({ modelName, quantized, log }: MeaningOptions, cacheDir: string): Running {
  log("info", `Loading the embedding model ${modelName}`);
  const child = new Child<ModelMethods>(new URL("./model-process.js", import.meta.url), (message) =>
    log("info", message),
  );
  return { child, loaded: child.call("load", modelName, cacheDir, quantized), users: 0 };
}
