// One operation as a tool, with all that a call of it needs.
import { clip, messageOf } from "#core/sources";
import type { Tool } from "codecall/core";
import { bodyOf, type Body } from "./body.js";
import { proseOf, recordOf, textOf, textsOf, type Data } from "./data.js";
import type { Document } from "./document.js";
import { bestOf, kindOf, type MediaKind } from "./media.js";
import { completed, type Listed } from "./operations.js";
import { parametersOf, type Parameters } from "./parameters.js";
import { leavesPath } from "./http.js";
import type { Schemas } from "./schemas.js";
import type { Security } from "./security.js";
import type { Servers } from "./servers.js";

export interface Endpoint {
  readonly tool: Tool;
  readonly method: string;
  readonly base: URL;
  /** With its variables in braces, and perhaps a query. */
  readonly path: string;
  readonly parameters: Parameters;
  readonly body: Body | undefined;
  /** The body's own, with its definitions. */
  readonly bodySchema: Data;
  /** The best media type of its successful replies. */
  readonly replyType: string | undefined;
  readonly replyKind: MediaKind | undefined;
  /** The operation's `security`, or else the document's. */
  readonly security: unknown;
}

export interface Api {
  readonly name: string;
  readonly document: Document;
  readonly servers: Servers;
  readonly security: Security;
  readonly inputs: Schemas;
  readonly outputs: Schemas;
  warn(text: string): void;
}

const BINARY: Data = {
  type: "object",
  properties: { base64: { type: "string" }, mimeType: { type: "string" } },
  required: ["base64", "mimeType"],
};

/** Throws an error whose message says, as a clause, why the operation cannot be used. */
export function endpointOf(api: Api, listed: Listed): Endpoint {
  const { document, inputs } = api;
  const { method } = listed;
  // Some documents tell operations on one path apart by a fragment.
  const path = listed.path.trim().replace(/#.*/s, "").replace(/^\/?/, "/");
  if (leavesPath(path.replace(/\?.*/s, ""))) throw new Error("its path leads out of the API");
  const operation = completed(document, listed);
  const isWrite = method !== "GET" && method !== "HEAD";
  const parameters = parametersOf(operation, { path, isWrite }, inputs, api.security.supplies);
  const { offered } = parameters;
  const taken = new Set(offered.map(({ field }) => field));
  const declared = bodyOf(document, operation.requestBody, inputs, taken, ["POST", "PUT", "PATCH"].includes(method));
  if (!isWrite && declared?.required) throw new Error(`it needs a body, which a ${method} cannot have`);
  const body = isWrite ? declared : undefined;
  const needed = offered
    .filter(({ required, fallback }) => required && fallback === undefined)
    .map(({ field }) => field);
  const required = [...needed, ...(body?.shown.required ?? [])];
  const inputSchema = inputs.standalone({
    type: "object",
    properties: {
      ...Object.fromEntries(offered.map(({ field, schema }) => [field, schema])),
      ...body?.shown.properties,
    },
    ...(required.length > 0 && { required }),
    // An API ignores what it does not know, so a misspelt filter would give a wrong answer and no error.
    additionalProperties: body?.shown.others ?? false,
    ...(operation.deprecated === true && { deprecated: true }),
  });
  const { replyType, replyKind, outputSchema } = repliesOf(api, operation);
  const title = textOf(operation.summary ?? listed.item.summary)?.replace(/\s+/g, " ");
  const details = proseOf(operation.description ?? listed.item.description);
  const tags = textsOf(operation.tags);
  const tool: Tool = {
    name: `${api.name}.${listed.name}`,
    appId: api.name,
    ...(title && { title }),
    description: [...new Set([title, details, `${method} ${clip(path, 500)}`])].filter(Boolean).join("\n\n"),
    ...(tags.length > 0 && { tags }),
    inputSchema,
    outputIsHint: true,
    ...(outputSchema && { outputSchema: method === "HEAD" ? { type: "null" } : outputSchema }),
    ...(!isWrite && { annotations: { readOnlyHint: true } }),
  };
  return {
    tool,
    method,
    base: api.servers.baseOf(operation.servers),
    path,
    parameters,
    body,
    bodySchema: inputs.standalone(body?.schema ?? {}),
    replyType,
    replyKind,
    security: operation.security ?? document.root.security,
  };
}

interface DeclaredReply {
  readonly type?: string;
  readonly kind?: MediaKind;
  readonly schema?: Data;
}

function repliesOf(api: Api, operation: Data): { replyType?: string; replyKind?: MediaKind; outputSchema?: Data } {
  const all = Object.entries(recordOf(operation.responses));
  const successes = all.filter(([status]) => status.startsWith("2"));
  try {
    const listed = successes.length > 0 ? successes : all.filter(([status]) => status === "default");
    const replies = listed.map(([status, reply]) => declaredReplyOf(api, status, reply));
    const best = bestOf(replies.flatMap(({ type }) => type ?? []));
    const distinct = new Map(replies.map(({ schema }) => [schema?.$ref ?? schema, schema]));
    const forms = [...distinct.values()].filter((each) => each !== undefined);
    const [first] = forms;
    return {
      replyType: best?.replace(/[^ -~]/g, ""),
      replyKind: replies.find(({ type }) => type === best)?.kind,
      outputSchema: first && api.outputs.standalone(forms.length > 1 ? { anyOf: forms } : first),
    };
  } catch (error) {
    api.warn(`A reply's type is unknown: ${messageOf(error)}`);
    return {};
  }
}

function declaredReplyOf({ document, outputs }: Api, status: string, reply: unknown): DeclaredReply {
  const content = recordOf(document.resolve(reply).content);
  const type = bestOf(Object.keys(content));
  if (type === undefined) return status === "204" ? { schema: { type: "null" } } : {};
  const schema = outputs.convert(recordOf(content[type]).schema);
  const isTyped = Object.keys(schema).length > 0;
  const kind = kindOf(type);
  if (kind !== "text" && schema.format === "binary") return { type, kind: "binary", schema: BINARY };
  // Generators write this for whatever a handler returns.
  if (type === "*/*") return { type, ...(isTyped && { schema }) };
  if (kind === "json") return { type, kind, ...(isTyped && { schema }) };
  // A vendor's own type, such as that of a diff, is text if its schema is a plain string.
  const isText = kind === "text" || kind === "form" || (schema.type === "string" && /\/vnd\./.test(type));
  return isText ? { type, kind: "text", schema: { type: "string" } } : { type, kind: "binary", schema: BINARY };
}
