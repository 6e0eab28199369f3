import { MAX_DEPTH, MAX_FIELDS, type ObjectShape, type Shape } from "./shape.js";

const MAX_CHARS = 1_000;

/** Levels of objects that are opened, and fields shown of each. The first that fits is used. */
const DETAILS = [
  [MAX_DEPTH, MAX_FIELDS],
  [4, MAX_FIELDS],
  [3, MAX_FIELDS],
  [2, MAX_FIELDS],
  [2, 32],
  [2, 20],
  [2, 12],
  [1, MAX_FIELDS],
  [1, 32],
  [1, 12],
] as const;

/** A TypeScript type on one line of at most 1,000 characters. */
export function printShape(shape: Shape): string {
  for (const [depth, fields] of DETAILS) {
    const text = alternatives(shape, depth, fields).join(" | ");
    if (text.length <= MAX_CHARS) return text;
  }
  return alternatives(shape, 0, 0).join(" | ");
}

function alternatives({ scalars = [], items, object }: Shape, depth: number, maxFields: number): string[] {
  const texts: string[] = [];
  if (object) texts.push(printObject(object, depth, maxFields));
  if (items) {
    const inner = alternatives(items, depth, maxFields);
    const isCompound = inner.length > 1 || (items.object?.rest && inner[0]?.includes("} & "));
    texts.push(isCompound ? `(${inner.join(" | ")})[]` : `${inner[0]}[]`);
  }
  texts.push(...scalars);
  return texts.length > 0 ? texts : ["unknown"];
}

function printObject({ fields, rest }: ObjectShape, depth: number, maxFields: number): string {
  if (depth === 0) return "object";
  const print = (shape: Shape): string => alternatives(shape, depth - 1, maxFields).join(" | ");
  if (fields.length === 0) return `Record<string, ${print(rest ?? {})}>`;
  const members = fields.slice(0, maxFields).map(({ key, shape, optional }) => {
    return `${/^[A-Za-z_$][\w$]*$/.test(key) ? key : JSON.stringify(key)}${optional ? "?" : ""}: ${print(shape)}`;
  });
  if (fields.length > maxFields) return `{ ${members.join("; ")}; [key: string]: unknown }`;
  return `{ ${members.join("; ")} }${rest ? ` & Record<string, ${print(rest)}>` : ""}`;
}
