export { fromOpenApi } from "./from-open-api.js";
export type { OpenApiOptions } from "./options.js";
export type { OpenApiSource } from "./source.js";
