import type { ConsoleBackend } from "#gateway";
import { Hono } from "hono";
import { HTTPException } from "hono/http-exception";
import { z } from "zod";
import { checked } from "../input.js";

const LENGTH = "expected 2 to 256 characters";
const searchSchema = z.strictObject({ query: z.string().trim().min(2, LENGTH).max(256, LENGTH) });

export function serverRoutes({ servers }: ConsoleBackend): Hono {
  return new Hono()
    .get("/", (context) => context.json(servers.report()))
    .post("/start", async (context) => {
      if (!servers.start) throw new HTTPException(409, { message: "This console has no servers of its own to start" });
      await servers.start();
      return context.json(servers.report());
    })
    .get("/search", async (context) => {
      const result = await servers.search(checked(searchSchema, context.req.query()).query);
      if (!result) throw new HTTPException(409, { message: "No server has been started, so there are no tools" });
      return context.json(result);
    });
}
