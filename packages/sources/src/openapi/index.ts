// First, so that an app that has bundled codecall in is told so before anything else fails.
import "codecall/core";

export { fromOpenApi } from "./from-open-api.js";
export type { OpenApiOptions } from "./options.js";
export type { OpenApiSource } from "./source.js";
