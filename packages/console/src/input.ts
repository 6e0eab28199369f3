import type { HonoRequest } from "hono";
import { HTTPException } from "hono/http-exception";
import type { z } from "zod";

/** Refuses with 400, and names the field. */
export function checked<Value>(schema: z.ZodType<Value>, given: unknown): Value {
  const { data, error } = schema.safeParse(given);
  if (!error) return data;
  const problems = error.issues.map(({ path, message }) => [...path.slice(0, 1), message].join(": "));
  throw new HTTPException(400, { message: problems.slice(0, 3).join(". ") });
}

export async function bodyOf<Value>(schema: z.ZodType<Value>, request: HonoRequest): Promise<Value> {
  const body: unknown = await request.json().catch((cause: unknown) => {
    throw cause instanceof SyntaxError ? new HTTPException(400, { message: "The body is not JSON" }) : cause;
  });
  return checked(schema, body);
}
