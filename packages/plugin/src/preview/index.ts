export { preview, type Preview } from "./preview.js";
