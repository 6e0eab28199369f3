import { existsSync } from "node:fs";

/** Throws if a bundler has moved this code away from the files that its processes and workers are started from. */
export function refuseBundling(): void {
  if (isInPlace()) return;
  throw new Error(
    'codecall cannot be bundled into an app, since it starts its sandbox from files of its own. Leave it external: give esbuild --external:codecall, or external: ["codecall"]. For other bundlers, see node_modules/codecall/docs/installing.md',
  );
}

function isInPlace(): boolean {
  try {
    // Some bundlers leave this address as it is, and others copy the file under another name.
    const file = new URL("../../bundles/emscripten-module.wasm", import.meta.url);
    return file.pathname.endsWith("/bundles/emscripten-module.wasm") && existsSync(file);
  } catch {
    return false; // In a CommonJS bundle, a module has no address.
  }
}
