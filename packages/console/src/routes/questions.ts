import type { ConsoleBackend } from "#gateway";
import { Hono } from "hono";
import { HTTPException } from "hono/http-exception";
import { z } from "zod";
import type { Waiting } from "../contract.js";
import { bodyOf } from "../input.js";

const answerSchema = z.object({
  verdict: z.union([z.enum(["allow", "allow-tool", "decline"]), z.array(z.int().nonnegative())], {
    error: 'expected "allow", "allow-tool", "decline", or the indexes of the calls to allow',
  }),
});

export function questionRoutes({ inbox }: ConsoleBackend): Hono {
  return new Hono()
    .get("/", async (context) => context.json({ questions: await (await inbox()).list() } satisfies Waiting))
    .get("/:id", async (context) => {
      const question = await (await inbox()).get(context.req.param("id"));
      if (!question) throw new HTTPException(404, { message: "That question is no longer waiting" });
      return context.json(question);
    })
    .post("/:id/answer", async (context) => {
      const { verdict } = await bodyOf(answerSchema, context.req);
      const outcome = await (await inbox()).answer(context.req.param("id"), verdict).catch((error: unknown) => {
        // Only the inbox knows how many calls the question has.
        throw error instanceof TypeError ? new HTTPException(400, { message: error.message }) : error;
      });
      return context.json({ outcome });
    });
}
