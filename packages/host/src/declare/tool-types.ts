// Lets the compiler refuse a @Tool class whose `execute` contradicts its schemas. Assignability would be too strict:
// an author may narrow a type, and a hook may add a field. So two types clash only if they are of different kinds,
// such as a string and a number, or if each requires a field that the other lacks, which is how a wrong name looks.
// Among the arguments themselves it is also how a tool looks that leaves one to a hook and gets another from it.
import type { z } from "zod";
import type { ToolContext } from "../tools/context.js";
import type { Class } from "./declarations.js";

type KindOf<T> = T extends string
  ? "string"
  : T extends number
    ? "number"
    : T extends boolean
      ? "boolean"
      : T extends bigint
        ? "bigint"
        : T extends readonly unknown[]
          ? "array"
          : "object";

/** `any`, `unknown`, `object` and `{}` say too little to contradict anything. */
type IsVague<T> = unknown extends T ? true : [keyof T] extends [never] ? true : false;
type Present<T> = Exclude<T, null | undefined | void>;
type RequiredKeys<T> = keyof { [Key in keyof T as {} extends Pick<T, Key> ? never : Key]: 0 };
type Depth = readonly 0[];

/** The paths at which no `Given` can be a `Wanted`, or never. Of unions, one pair of members that fits is enough. */
type Clash<Given, Wanted, Path extends string, Seen extends Depth = []> = Seen["length"] extends 4
  ? never
  : unknown extends Given | Wanted
    ? never
    : Unless<Pairs<Present<Given>, Present<Wanted>, Path, [...Seen, 0]>>;

type Unless<Verdicts> = "fits" extends Verdicts ? never : Verdicts;

type Pairs<Given, Wanted, Path extends string, Seen extends Depth> = Given extends unknown
  ? Wanted extends unknown
    ? OrFits<MemberClash<Given, Wanted, Path, Seen>>
    : never
  : never;

type OrFits<Paths> = [Paths] extends [never] ? "fits" : Paths;

type MemberClash<Given, Wanted, Path extends string, Seen extends Depth> = true extends IsVague<Given> | IsVague<Wanted>
  ? never
  : [Given] extends [Wanted]
    ? never
    : KindOf<Given> extends KindOf<Wanted>
      ? [Given, Wanted] extends [readonly (infer GivenItem)[], readonly (infer WantedItem)[]]
        ? Clash<GivenItem, WantedItem, `${Path}[]`, Seen>
        : KindOf<Given> extends "object"
          ? FieldClash<Given, Wanted, Path, Seen> | (Path extends "input" ? never : Misnamed<Given, Wanted, Path>)
          : never
      : [Wanted] extends [Given]
        ? never
        : Path;

type FieldClash<Given, Wanted, Path extends string, Seen extends Depth> = {
  [Key in keyof Given & keyof Wanted & string]: Clash<Given[Key], Wanted[Key], `${Path}.${Key}`, Seen>;
}[keyof Given & keyof Wanted & string];

type Misnamed<Given, Wanted, Path extends string> = [Exclude<RequiredKeys<Given>, keyof Wanted>] extends [never]
  ? never
  : `${Path}.${Exclude<RequiredKeys<Wanted>, keyof Given> & string}`;

type Parsed<Schema, Side extends "input" | "output"> = Schema extends z.ZodType
  ? Schema["_zod"][Side]
  : Schema extends Readonly<Record<string, z.ZodType>>
    ? [keyof Schema] extends [never]
      ? unknown
      : z.ZodObject<Schema>["_zod"][Side]
    : Schema extends "string"
      ? string
      : unknown;

/** A tool may well ignore a field that has a default, so only those that a caller must send count as required. */
type Arguments<Value, Sent> = unknown extends Value
  ? unknown
  : Partial<Value> & Pick<Value, RequiredKeys<Sent> & keyof Value>;

/** A whole MCP result or a question is not what `outputSchema` describes, and `_meta` is taken off before the check. */
type Data<Returned> = Returned extends { content: readonly unknown[] } | { resultType: unknown }
  ? never
  : Returned extends { _meta: object }
    ? Omit<Returned, "_meta">
    : Returned;

type Contradictions<Tool, Input, Output> = Tool extends { execute(input: infer Taken): infer Returned }
  ? | Clash<Arguments<Parsed<Input, "output">, Parsed<Input, "input">>, Taken, "input">
    | Clash<Data<Awaited<Returned>>, Parsed<Output, "input">, "output">
  : never;

/** Serves as a standard decorator, as a legacy one, and as a plain function of a class. */
export interface ToolDecorator<Input, Output> {
  // This one is taken only for a sure contradiction. In generic code the condition stays open, and it is passed over.
  <C extends Class<ToolContext>>(
    target: C & ([Contradictions<InstanceOf<C>, Input, Output>] extends [never] ? never : unknown),
    context?: unknown,
  ): { "execute contradicts its schema at": Contradictions<InstanceOf<C>, Input, Output> };
  <C extends Class<ToolContext>>(target: C, context?: unknown): C;
}

type InstanceOf<C> = C extends Class<infer Instance> ? Instance : never;
