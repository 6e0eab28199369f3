export { mergeShapes } from "./merge.js";
export { shapeOf } from "./observe.js";
export { printShape } from "./print.js";
export type { Shape } from "./shape.js";
