import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { ReadLibrary } from "./realm/realm.js";

/** Reads the libraries that build.mjs wrote to the folder of bundles. */
export function libraryFiles(folder: string): ReadLibrary {
  return (name) => {
    // Only the runtime names a library, but the name does come out of a realm.
    if (!/^[a-z]+$/.test(name)) throw new Error("Not the name of a library");
    return readFileSync(join(folder, `library-${name}.txt`), "utf8");
  };
}
