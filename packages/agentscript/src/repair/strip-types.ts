import type { transform } from "sucrase";
import type { StripTypes } from "./read.js";

/** Takes sucrase as an argument so that a server, which never strips on its own thread, need not load it. */
export function stripperFor(sucrase: { transform: typeof transform }): StripTypes {
  // Imports are kept so that they are refused, rather than vanishing with the names that they bring.
  return (text) =>
    sucrase.transform(text, { transforms: ["typescript"], disableESTransforms: true, keepUnusedImports: true }).code;
}
