export { openFolder } from "../node/folder.js";
export { openGraph } from "../node/graph.js";
export { openModel } from "../node/model.js";
