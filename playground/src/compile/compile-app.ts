import type { BuildFailure, Message, Plugin } from "esbuild-wasm";
import wasmURL from "esbuild-wasm/esbuild.wasm?url";
import type { Problem } from "../problem.ts";
import { APP_IMPORTS, MODULES_GLOBAL, type CompiledApp } from "../server/contract.ts";

export type Compiled = CompiledApp | { readonly problems: readonly Problem[] };

type Esbuild = typeof import("esbuild-wasm");

/** Gives the app the Worker's own copy of each module, since a Worker has no import map. */
const workerModules: Plugin = {
  name: "worker-modules",
  setup(build) {
    build.onResolve({ filter: /.*/ }, ({ path }) =>
      APP_IMPORTS.some((name) => name === path)
        ? { path, namespace: "worker" }
        : { errors: [{ text: `The playground cannot import "${path}". It has ${APP_IMPORTS.join(", ")}.` }] },
    );
    build.onLoad({ filter: /.*/, namespace: "worker" }, ({ path }) => ({
      contents: `module.exports = { __esModule: true, ...globalThis.${MODULES_GLOBAL}[${JSON.stringify(path)}] };`,
    }));
  },
};

let loading: Promise<Esbuild> | undefined;

function loadEsbuild(): Promise<Esbuild> {
  return (loading ??= (async () => {
    try {
      const esbuild = await import("esbuild-wasm");
      await esbuild.initialize({ wasmURL });
      return esbuild;
    } catch (cause) {
      loading = undefined;
      throw new Error("The compiler did not load. Check the connection, and try again.", { cause });
    }
  })());
}

/** Turns the app's TypeScript into one module. It runs none of it, and checks no types. */
export async function compileApp(source: string): Promise<Compiled> {
  const esbuild = await loadEsbuild();
  try {
    const { outputFiles } = await esbuild.build({
      stdin: { contents: source, loader: "ts", sourcefile: "server.ts" },
      bundle: true,
      write: false,
      outfile: "server.js",
      sourcemap: "external",
      sourcesContent: false,
      charset: "utf8",
      format: "esm",
      target: "es2022",
      keepNames: true,
      logLevel: "silent",
      tsconfigRaw: { compilerOptions: { experimentalDecorators: true } },
      plugins: [workerModules],
    });
    const output = (extension: string): string => outputFiles.find(({ path }) => path.endsWith(extension))?.text ?? "";
    return { source, code: output(".js"), map: output(".map") };
  } catch (error) {
    const { errors } = error as Partial<BuildFailure>;
    if (!errors) throw error;
    return { problems: errors.map(toProblem) };
  }
}

function toProblem({ text, location }: Message): Problem {
  if (!location) return { line: 1, severity: "error", message: text };
  // esbuild counts columns in bytes.
  const before = new TextDecoder().decode(new TextEncoder().encode(location.lineText).subarray(0, location.column));
  return { line: location.line, column: before.length, severity: "error", message: text };
}
