import { draftOf, References } from "../declarations/references.js";
import { isRecord } from "../json.js";
import { allowedValues, itemsOf, listOf, own, type Schema } from "../declarations/schema.js";

const MAX_DEPTH = 64;
const MAX_STEPS = 100_000;

export type Path = readonly PropertyKey[];

/** Reads one schema document cautiously: whatever is in doubt, or past the limits on work, constrains nothing. */
export class SchemaWalk {
  readonly #references: References;
  readonly #draft: number;
  #stepsLeft = MAX_STEPS;

  constructor(
    root: unknown,
    readonly checksBounds = false,
  ) {
    this.#references = new References(root);
    this.#draft = draftOf(root);
  }

  /** Charges work. False once there has been too much. */
  spend(steps: number, depth = 0): boolean {
    this.#stepsLeft -= steps;
    return this.#stepsLeft >= 0 && depth <= MAX_DEPTH;
  }

  /**
   * The schemas that certainly apply to a value along with `schema`. Drafts differ on the keywords beside a `$ref`,
   * so those are left out, unless `withSiblings` asks for them.
   */
  parts(schema: unknown, withSiblings = false): Schema[] {
    const all = new Set([schema]);
    const parts: Schema[] = [];
    for (const part of all) {
      if (!isRecord(part) || !this.spend(1 + listOf(part.allOf).length)) continue;
      if (typeof part.$ref === "string") all.add(this.#references.target(part));
      if (part.$ref !== undefined && !withSiblings) continue;
      parts.push(part);
      for (const inner of listOf(part.allOf)) all.add(inner);
    }
    return parts;
  }

  /** The values that `schema` limits a value to. */
  values(schema: Schema): unknown[] | undefined {
    const values = allowedValues(this.#draft <= 4 ? { type: schema.type, enum: schema.enum } : schema);
    return values && this.spend(values.length / 16) ? values : undefined;
  }

  /** The schema that `schema` itself gives a member. `false` forbids the member. */
  member(schema: Schema, key: PropertyKey): unknown {
    if (typeof key === "number") {
      const { leading, rest } = itemsOf(schema);
      if (key >= leading.length) return rest;
      return Array.isArray(schema.items) || this.#draft >= 2020 ? leading[key] : undefined;
    }
    const property = own(schema.properties, key);
    if (property !== undefined) return property;
    // Only a regular expression could tell which schema applies, and a schema's own may never end.
    const isMalformed = schema.properties !== undefined && !isRecord(schema.properties);
    return schema.patternProperties !== undefined || isMalformed ? undefined : schema.additionalProperties;
  }
}
