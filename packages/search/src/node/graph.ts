import type { Graph } from "../meaning/parts.js";
import { Child } from "./child.js";
import type { GraphMethods } from "./graph-process.js";

export function openGraph(): Graph {
  const child = new Child<GraphMethods>(new URL("./graph-process.js", import.meta.url));
  return {
    add: (ids, vectors) => child.call("add", ids, vectors),
    remove: (id) => child.call("remove", id),
    nearest: (vector, count) => child.call("nearest", vector, count),
    close: () => child.close(),
  };
}
