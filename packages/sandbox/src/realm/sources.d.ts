// build.mjs supplies this module to the bundles. Each text is a function that returns a module's exports.
import type { Library } from "./calls.js";

export const RUNTIME: string;
export const LIBRARIES: Readonly<Record<Library, string>>;
