import { createRequire } from "node:module";
import { EmbeddingError } from "../meaning/parts.js";

export interface Request {
  readonly id: number;
  readonly method: string;
  readonly input: unknown[];
}

export type Reply =
  | { readonly progress: string }
  | { readonly id: number; readonly value: unknown }
  | { readonly id: number; readonly message: string; readonly cause?: string };

/** Answers a `Child`. An error of unknown origin is reported as `failure`, and is its cause. */
export function serve(methods: Record<string, (...input: never[]) => unknown>, failure: string): void {
  process.on("disconnect", () => process.exit());
  process.on("message", async ({ id, method, input }: Request) => {
    try {
      send({ id, value: await Reflect.apply(methods[method]!, undefined, input) });
    } catch (error) {
      const { message, cause } = error instanceof EmbeddingError ? error : { message: failure, cause: error };
      send({ id, message, cause: cause instanceof Error ? cause.message : undefined });
    }
  });
}

export function send(reply: Reply): void {
  process.send?.(reply);
}

/** Loads an optional peer. Unlike `import`, `require` also looks in NODE_PATH. */
export function requirePeer<Exports>(name: string): Exports {
  const require = createRequire(import.meta.url);
  let path: string;
  try {
    path = require.resolve(name);
  } catch {
    throw new EmbeddingError(`${name} is not installed. Run "npm install ${name}".`);
  }
  try {
    return require(path);
  } catch (cause) {
    throw new EmbeddingError(`${name} is installed but does not load. Reinstall it on this platform.`, { cause });
  }
}
