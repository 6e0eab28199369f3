import { CUT_MARK, SchemaExcerpts, declareType, fairShare, pageOf, sizeUpTo, stepsOf, type Cut } from "#schema";
import { isRecord } from "../data/json.js";
import { clip } from "../data/text.js";
import type { JsonSchema, Tool } from "../model/tool.js";
import type { Access } from "../policy/access.js";
import {
  describeEntry,
  descriptionOf,
  usageExamplesOf,
  type DescribeOptions,
  type ToolDescription,
} from "./describe.js";

/** For the JSON of one tool's entry. */
const MAX_ENTRY_CHARS = 10_000;
/** Of an entry that is cut, a declared result takes at most this, with its cuts. A call needs the input, and little of the result. */
const MAX_RESULT_CHARS = 4_000;
/** A declaration is shorter than its schema, by up to about this much. */
const SCHEMA_CHARS_PER_DECLARED = 5;
const MAX_EXTRA_CHARS = 1_000;
const MIN_CHARS = 100;
const IN_A_SCRIPT = "In a script, getTool(name) has its whole schemas.";
const SCHEMAS = ["inputSchema", "outputSchema"] as const;

/** The entry of {@link describeEntry} if it is within the budget, else one that says where to read the rest. */
export function describeWithinBudget(tool: Tool, access: Access, options: DescribeOptions): ToolDescription {
  const isJson = options.format === "json";
  const [input, output] = SCHEMAS.map((key) => tool[key] && new SchemaExcerpts(tool[key], `/${key}`));
  const most = startingChars(options);
  const mayFit = isJson
    ? sizeUpTo([tool.inputSchema, tool.outputSchema], most) <= most
    : [input, output].every((excerpts) => excerpts?.isDeclarable(most) ?? true);
  const whole = mayFit ? describeEntry(tool, access, options) : undefined;
  if (whole && fits(whole)) return whole;

  const { name, appId, examples } = tool;
  const description = descriptionOf(tool);
  const [annotations, usageExamples] = [tool.annotations, usageExamplesOf(tool, access, options.format)];
  const isSmall = (value: unknown): boolean => sizeUpTo(value, MAX_EXTRA_CHARS) <= MAX_EXTRA_CHARS;
  const omitted = [
    ...(isSmall(annotations) ? [] : ["/annotations"]),
    ...(isSmall(usageExamples) || !examples?.length ? [] : ["/examples"]),
    // An excerpt has only the definitions that it refers to.
    ...(isJson ? SCHEMAS : []).flatMap((key) =>
      ["$defs", "definitions"].filter((table) => tool[key]?.[table]).map((table) => `/${key}/${table}`),
    ),
  ];
  const resultChars = output && !isJson ? roomForResult(output, name, most) : most;
  return shrunk(most, (maxChars) => {
    // Definitions that nothing refers to take no room, so a schema's size is that of its excerpt.
    const sizes = [description, input?.whole(maxChars).schema, output?.whole(Math.min(maxChars, resultChars)).schema];
    const share = fairShare(
      sizes.map((part) => sizeUpTo(part, maxChars)),
      maxChars,
    );
    const text = pageOf(description, "/description", 0, share);
    const [given, result] = [input?.whole(share), output?.whole(Math.min(share, resultChars))];
    const excerpt: Tool = {
      name,
      appId,
      description: text.cuts.length > 0 ? `${text.value} ${CUT_MARK}` : text.value,
      inputSchema: given?.schema ?? {},
      outputSchema: result?.schema,
      annotations: isSmall(annotations) ? annotations : undefined,
    };
    const entry = describeEntry(tool, access, options, {
      excerpt,
      usageExamples: isSmall(usageExamples) ? usageExamples : [],
    });
    const cut = [text, given, result].flatMap((part) => part?.cuts ?? []);
    return withCuts(entry, [...cut, ...omitted.map((path) => ({ path }))]);
  });
}

/** What a tool has at `path`, from `offset` on, within the same budget. */
export function describePart(
  tool: Tool,
  access: Access,
  options: DescribeOptions & { path: string; offset: number; instructions: string | undefined },
): ToolDescription {
  const { format, offset, instructions } = options;
  const path = options.path.replace(/^#?\/?/, "/");
  const { annotations, examples, inputSchema, outputSchema } = tool;
  const parts = { description: descriptionOf(tool), inputSchema, outputSchema, annotations, examples, instructions };
  const name = access.nameOf(tool);
  const head = { name, appId: tool.appId ?? "unknown", description: clip(parts.description, MIN_CHARS), path };
  const [first = "", ...steps] = stepsOf(path);
  const root = memberOf(parts, first);
  const isSchema = SCHEMAS.some((key) => key === first) && isRecord(root);
  const excerpts = isSchema ? new SchemaExcerpts(root as JsonSchema, `/${first}`) : undefined;
  const data = isSchema ? undefined : steps.reduce(memberOf, root);
  return shrunk(startingChars(options), (maxChars) => {
    const part = data === undefined ? excerpts?.part(steps, offset, maxChars) : pageOf(data, path, offset, maxChars);
    if (!part) {
      const known = Object.entries(parts).flatMap(([key, value]) => (value ? `/${key}` : []));
      return { ...head, hint: `It has nothing at this path. A path starts with one of: ${known.join(", ")}.` };
    }
    if ("value" in part) return withCuts({ ...head, value: part.value }, part.cuts);
    const shown = format === "json" ? { value: part.schema } : { declaration: declareType(name, part.schema) };
    return withCuts({ ...head, ...shown }, part.cuts);
  });
}

function roomForResult(output: SchemaExcerpts, name: string, most: number): number {
  for (let maxChars = most; ; maxChars = Math.floor(maxChars * 0.8)) {
    const { schema, cuts } = output.whole(maxChars);
    if (maxChars < MIN_CHARS || sizeUpTo([declareType(name, schema), cuts], MAX_RESULT_CHARS) <= MAX_RESULT_CHARS)
      return maxChars;
  }
}

function startingChars({ format }: DescribeOptions): number {
  return MAX_ENTRY_CHARS * (format === "json" ? 1 : SCHEMA_CHARS_PER_DECLARED);
}

/** What an excerpt costs once it is printed, with its list of cuts, is known only by printing it. */
function shrunk(most: number, entryOf: (maxChars: number) => ToolDescription): ToolDescription {
  for (let maxChars = most; ; maxChars = Math.floor(maxChars * 0.8)) {
    const entry = entryOf(maxChars);
    if (fits(entry)) return entry;
    if (maxChars >= MIN_CHARS) continue;
    // No excerpt is small where the bulk is in the names, such as one of a million characters.
    const { name, appId, description, path } = entry;
    return { name, appId, description, ...(path && { path }), hint: `Too large to describe. ${IN_A_SCRIPT}` };
  }
}

function fits(entry: ToolDescription): boolean {
  return sizeUpTo(entry, MAX_ENTRY_CHARS) <= MAX_ENTRY_CHARS;
}

function withCuts(entry: ToolDescription, cut: readonly Cut[]): ToolDescription {
  if (cut.length === 0) return entry;
  const hint = `Too large to give whole. To read on, describe this tool with a \`path\` and \`offset\` from \`cut\`. ${IN_A_SCRIPT}`;
  return { ...entry, cut, hint };
}

function memberOf(holder: unknown, key: string): unknown {
  const has = typeof holder === "object" && holder !== null && Object.hasOwn(holder, key);
  return has ? Reflect.get(holder, key) : undefined;
}
