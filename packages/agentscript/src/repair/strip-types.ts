import type { transform } from "sucrase";
import type { StripTypes } from "./read.js";

/** Takes sucrase as an argument so that a server, which never strips on its own thread, need not load it. */
export function stripperFor(sucrase: { transform: typeof transform }): StripTypes {
  return (text) => {
    try {
      // Imports are kept so that they are refused, rather than vanishing with the names that they bring.
      const options = { disableESTransforms: true, keepUnusedImports: true };
      return sucrase.transform(text, { transforms: ["typescript"], ...options }).code;
    } catch (error) {
      if (error instanceof RangeError || (error instanceof Error && "pos" in error)) throw error;
      // Some broken texts trip sucrase's own assertions, which have no place. The parser will name one.
      return text;
    }
  };
}
