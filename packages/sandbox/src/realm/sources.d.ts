// build.mjs supplies this module to the bundles.

/** The text of a function that returns the exports of runtime.ts. */
export const RUNTIME: string;
