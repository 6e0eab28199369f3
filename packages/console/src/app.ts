import type { ConsoleBackend } from "#gateway";
import { Hono } from "hono";
import { bodyLimit } from "hono/body-limit";
import { HTTPException } from "hono/http-exception";
import { z } from "zod";
import type { Refusal } from "./contract.js";
import type { Credential } from "./credential.js";
import { noStore, ownOriginOnly, requireKey, strictHeaders } from "./guards.js";
import { bodyOf } from "./input.js";
import { historyRoutes } from "./routes/history.js";
import { pageRoutes } from "./routes/page.js";
import { questionRoutes } from "./routes/questions.js";
import { serverRoutes } from "./routes/servers.js";

/** The longest body is an answer that names its calls one by one. */
const MAX_BODY_BYTES = 1024 * 1024;

/** The order is the rule: whatever comes after `requireKey` needs the key. */
export function createApp(backend: ConsoleBackend, credential: Credential, otherHosts: readonly string[]): Hono {
  const tooLarge = { error: `A body has at most ${MAX_BODY_BYTES} bytes` } satisfies Refusal;
  return (
    new Hono()
      .use(strictHeaders, noStore, ownOriginOnly(otherHosts))
      .route("/", pageRoutes())
      .post("*", bodyLimit({ maxSize: MAX_BODY_BYTES, onError: (context) => context.json(tooLarge, 413) }))
      .post("/api/key", async (context) => {
        const key = credential.redeem((await bodyOf(z.object({ ticket: z.string() }), context.req)).ticket);
        if (!key) throw new HTTPException(401, { message: "That link has been used, or has expired" });
        return context.json({ key });
      })
      .use(requireKey(credential))
      .post("/api/tickets", (context) => context.json({ ticket: credential.issueTicket() }))
      .get("/api/places", (context) => context.json(backend.places))
      .route("/api/questions", questionRoutes(backend))
      .route("/api/servers", serverRoutes(backend))
      .route("/api", historyRoutes(backend))
      .notFound((context) => context.json({ error: "There is no such route" } satisfies Refusal, 404))
      // Only a request with the key gets as far as a store or a config, so it may read what is wrong with them.
      .onError((error, context) =>
        context.json({ error: error.message } satisfies Refusal, error instanceof HTTPException ? error.status : 503),
      )
  );
}
