// Words a mistake in the options for the person who wrote them.
import { isRecord, nearestName, suggestion } from "#schema";
import { z } from "zod";

type Issue = z.core.$ZodIssue;

/** The values that each option lists, by its dotted path. In a path, `*` stands for a name of the user's own, or a place in a list. */
type OptionTable = Map<string, unknown[]>;

/**
 * Throws a `ZodError` whose message has a line for each mistake, with the nearest right option where there is one. Its
 * issues are Zod's own, and each also has that line, less its path, as `explanation`. `advice` has a sentence for
 * keys that people are known to bring from elsewhere.
 */
export function parseOptions<Schema extends z.ZodType>(
  schema: Schema,
  given: unknown,
  what: string,
  advice: Readonly<Record<string, string>> = {},
): z.output<Schema> {
  const { data, error } = schema.safeParse(given);
  if (!error) return data;
  const table: OptionTable = new Map();
  collect(z.toJSONSchema(schema, { io: "input", unrepresentable: "any" }), "", table);
  const lines = error.issues.map((issue) => {
    const known = issue.code === "unrecognized_keys" ? issue.keys.find((key) => Object.hasOwn(advice, key)) : undefined;
    const explanation = known ? `${issue.message}. ${advice[known]}` : explain(issue, issue.path, given, table);
    Object.assign(issue, { explanation });
    return `  ${withPath(issue.path, explanation)}`;
  });
  const message = `Invalid ${what}:\n${lines.join("\n")}`;
  Object.defineProperty(error, "message", { value: message, writable: true, configurable: true });
  // Zod's own stack begins with its issues as JSON, and that is what Node prints.
  error.stack = new Error(message).stack?.replace(/^Error/, "ZodError");
  throw error;
}

function withPath(path: Issue["path"], text: string): string {
  return path.length > 0 ? `${z.core.toDotPath(path)}: ${text}` : text;
}

function collect(schema: unknown, path: string, table: OptionTable): void {
  if (!isRecord(schema)) return;
  table.set(path, [...(table.get(path) ?? []), ...(Array.isArray(schema.enum) ? schema.enum : [])]);
  for (const branch of Array.isArray(schema.anyOf) ? schema.anyOf : []) collect(branch, path, table);
  if (isRecord(schema.items) && schema.items.properties) collect(schema.items, join(path, "*"), table);
  const members = isRecord(schema.properties) ? schema.properties : { "*": schema.additionalProperties };
  for (const [key, inner] of Object.entries(members)) collect(inner, join(path, key), table);
}

function join(path: string, key: string): string {
  return path === "" ? key : `${path}.${key}`;
}

function explain(issue: Issue, path: Issue["path"], given: unknown, table: OptionTable): string {
  const value = path.reduce((holder: unknown, key) => Object(holder)[key], given);
  const explainAll = (inner: readonly Issue[]): string =>
    inner.map((each) => withPath(each.path, explain(each, [...path, ...each.path], given, table))).join("; ");
  if (issue.code === "invalid_key") return explainAll(issue.issues);
  // A union says no more than this. The branch of the value's own type knows what is wrong.
  if (issue.code === "invalid_union" && issue.message === "Invalid input") {
    const isOtherType = ({ code, path }: Issue): boolean =>
      path.length === 0 && (code === "invalid_type" || (code === "invalid_value" && isRecord(value)));
    const meant = issue.errors.find((branch) => !branch.some(isOtherType));
    return meant ? explainAll(meant) : issue.errors.map(([first]) => first?.message).join("; or ");
  }
  if (issue.code === "unrecognized_keys") {
    const place = path.reduce<string>((at, key) => join(at, table.has(join(at, "*")) ? "*" : String(key)), "");
    return issue.message + [...new Set(issue.keys.map((key) => adviceOnKey(key, place, table)))].join("");
  }
  if (typeof value !== "string") return issue.message;
  // As in `vm: "full"` or `mode: "full"`.
  const [taker, another] = [...table].filter(([, values]) => values.includes(value));
  if (taker && !another) return `${issue.message}; did you mean ${taker[0]}: ${JSON.stringify(value)}?`;
  return issue.message + (issue.code === "invalid_value" ? suggestion(value, issue.values) : "");
}

/** The same name in another section comes first, then a like name in this one, then a like name anywhere. */
function adviceOnKey(key: string, place: string, table: OptionTable): string {
  const nameOf = (path: string): string => path.slice(path.lastIndexOf(".") + 1);
  const all = [...table.keys()].filter((path) => path !== "" && nameOf(path) !== "*");
  const siblings = all.filter((path) => path === join(place, nameOf(path)));
  // A field of one tool or server is no stand-in for an option of the whole, nor the reverse.
  const paths = all.filter((path) => path.includes("*") === place.includes("*"));
  const like = (among: readonly string[]): string[] => {
    const name = nearestName(key, among.map(nameOf));
    return among.filter((path) => nameOf(path) === name);
  };
  const same = paths.filter((path) => path === key || nameOf(path) === key);
  const meant = [same, like(siblings), like(paths)].find((found) => found.length > 0);
  if (meant)
    return `; did you mean ${meant
      .slice(0, 3)
      .map((path) => path.replace(/^.*\*\./, ""))
      .join(" or ")}?`;
  return siblings.length > 0 ? `. The options here are ${siblings.map(nameOf).join(", ")}` : "";
}
