// Finds a document's operations, and gives each a name.
import { clip, matchesPattern, messageOf } from "#core/sources";
import { isRecord } from "#schema";
import { listOf, recordOf, textOf, textsOf, type Data } from "./data.js";
import type { Document } from "./document.js";
import { keyOf } from "./parameters.js";
import { upgradeOperation } from "./swagger.js";

/** TRACE is left out, since its answer is the request, credentials included. */
const METHODS = new Set(["get", "head", "post", "put", "patch", "delete", "options", "query"]);

export interface Listed {
  /** The tool's, without the prefix. */
  readonly name: string;
  /** In capitals. */
  readonly method: string;
  readonly path: string;
  readonly item: Data;
  readonly given: Data;
}

/** A name depends on the whole document and not on any filter, so a rule about it always means the same operation. */
export function listOperations(document: Document, warn: (text: string) => void): Listed[] {
  const found = Object.entries(recordOf(document.root.paths)).flatMap(([path, value]) => {
    if (path.startsWith("x-")) return [];
    try {
      const item = document.resolve(value);
      return Object.entries(item).flatMap(([key, given]) => {
        const method = key.toUpperCase();
        if (!METHODS.has(key.toLowerCase())) return [];
        if (isRecord(given)) return [{ method, path, item, given: document.resolve(given) }];
        warn(`${method} ${clip(path, 200)} is left out: it is not an object`);
        return [];
      });
    } catch (error) {
      warn(`${clip(path, 200)} is left out: ${messageOf(error)}`);
      return [];
    }
  });
  const ids = found.map(({ given }) => identifier(textOf(given.operationId) ?? ""));
  const counts = new Map<string, number>();
  for (const id of ids) counts.set(id, (counts.get(id) ?? 0) + 1);
  const taken = new Map(ids.filter((id) => counts.get(id) === 1).map((id) => [id, 1]));
  return found.map((operation, index) => {
    const id = ids[index];
    if (id && counts.get(id) === 1) return { ...operation, name: id };
    const stem = identifier(`${operation.method.toLowerCase()} ${operation.path.replaceAll("{", " by ")}`);
    let name = stem;
    while (taken.has(name)) name = `${stem}_${taken.set(stem, (taken.get(stem) ?? 0) + 1).get(stem)}`;
    taken.set(name, 1);
    return { ...operation, name };
  });
}

function identifier(text: string): string {
  const words = text.slice(0, 1000).match(/[\p{L}\p{M}\p{N}_]+/gu) ?? [];
  return words.join("_").slice(0, 200);
}

export function isNamedBy(pattern: string, { name, method, path, given }: Listed): boolean {
  const tags = textsOf(given.tags).map((tag) => `tag:${tag}`);
  const labels = pattern.startsWith("tag:")
    ? tags
    : /^\S+ \//.test(pattern)
      ? [`${method} ${path}`]
      : [name, textOf(given.operationId) ?? name];
  return labels.some((label) => matchesPattern(pattern, label));
}

/** As OpenAPI 3 has it, with its path's parameters, and their references followed. Throws for a broken reference. */
export function completed(document: Document, { item, given }: Listed): Data {
  const all = [...listOf(item.parameters), ...listOf(given.parameters)]
    .map((each) => document.resolve(each))
    .map(withPlace);
  const parameters = [...new Map(all.map((each) => [keyOf(each.in, each.name), each])).values()];
  if (document.isSwagger) return upgradeOperation(document, given, parameters);
  return { ...given, parameters, servers: listOf(given.servers).length > 0 ? given.servers : item.servers };
}

/** Some generators write `in: Query`. */
function withPlace(parameter: Data): Data {
  const place = textOf(parameter.in)?.toLowerCase().replace("formdata", "formData");
  return place === parameter.in ? parameter : { ...parameter, in: place };
}
