export type { OpenApiOptions } from "./options.js";
export { fromOpenApi, type OpenApiSource } from "./source.js";
