// Swagger 2.0 in the terms of OpenAPI 3, one operation at a time. Schemas are the same in both, and stay where they are.
import { listOf, recordOf, textOf, textsOf, type Data } from "./data.js";
import type { Document } from "./document.js";
import { kindOf } from "./media.js";

const DELIMITED: Readonly<Record<string, string>> = {
  ssv: "spaceDelimited",
  pipes: "pipeDelimited",
  tsv: "tabDelimited",
};

/** `parameters` are the path's and the operation's together, with their references followed. */
export function upgradeOperation(document: Document, operation: Data, parameters: readonly Data[]): Data {
  const typesOf = (key: string): string[] => textsOf(operation[key] ?? document.root[key]);
  const contentOf = (types: string[], media: Data): Data =>
    Object.fromEntries((types.length > 0 ? types : ["application/json"]).map((type) => [type, media]));
  const body = parameters.find((parameter) => parameter.in === "body");
  const fields = parameters.filter((parameter) => parameter.in === "formData");
  const responses = Object.entries(recordOf(operation.responses)).map(([status, given]) => {
    const upgraded = (): Data | undefined => {
      const { schema } = document.resolve(given);
      return schema === undefined ? undefined : contentOf(typesOf("produces"), { schema });
    };
    // Read on demand, so that a broken reference in a reply costs only that reply's type.
    return [status, Object.defineProperty({}, "content", { get: upgraded })];
  });
  // A body parameter cannot be a form, whatever the document as a whole consumes.
  const bodyTypes = typesOf("consumes").filter(
    (type) => operation.consumes || !["form", "multipart"].includes(kindOf(type)),
  );
  return {
    ...operation,
    parameters: parameters
      .filter((parameter) => parameter.in !== "body" && parameter.in !== "formData")
      .map((parameter) => ({ ...parameter, ...styleOf(parameter), schema: schemaOf(parameter) })),
    requestBody: body
      ? { ...body, content: contentOf(bodyTypes, { schema: body.schema }) }
      : fields.length > 0
        ? formOf(fields, typesOf("consumes"))
        : undefined,
    responses: Object.fromEntries(responses),
  };
}

function schemaOf({ name: _name, required: _required, schema, ...keywords }: Data): unknown {
  return schema ?? keywords;
}

function styleOf({ in: place, type, collectionFormat }: Data): Data {
  const isForm = place === "query" || place === "formData";
  const style = Object.hasOwn(DELIMITED, String(collectionFormat)) ? DELIMITED[String(collectionFormat)] : undefined;
  return type === "array"
    ? { style: style ?? (isForm ? "form" : "simple"), explode: collectionFormat === "multi" }
    : {};
}

function formOf(fields: readonly Data[], consumes: readonly string[]): Data {
  const kinds = consumes.map(kindOf);
  const isMultipart =
    fields.some(({ type }) => type === "file") || (kinds.includes("multipart") && !kinds.includes("form"));
  const byName = (valueOf: (field: Data) => unknown): Data =>
    Object.fromEntries(fields.map((field) => [String(field.name), valueOf(field)]));
  const required = fields.filter((field) => field.required === true).map(({ name }) => name);
  const media = { schema: { type: "object", properties: byName(schemaOf), required }, encoding: byName(styleOf) };
  return {
    required: required.length > 0,
    content: { [isMultipart ? "multipart/form-data" : "application/x-www-form-urlencoded"]: media },
  };
}

export function upgradeServers({ host, basePath, schemes }: Data): Data[] {
  const scheme = listOf(schemes).includes("https") ? "https:" : listOf(schemes).includes("http") ? "http:" : "";
  const path = (textOf(basePath) ?? "/").replace(/^\/?/, "/");
  return [{ url: textOf(host) ? `${scheme}//${textOf(host)}${path}` : path }];
}

export function upgradeScheme(scheme: Data): Data {
  if (scheme.type === "basic") return { type: "http", scheme: "basic" };
  const flow =
    scheme.flow === "accessCode" ? "authorizationCode" : scheme.flow === "application" ? "clientCredentials" : "other";
  return scheme.type === "oauth2" ? { type: "oauth2", flows: { [flow]: scheme } } : scheme;
}
