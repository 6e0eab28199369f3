import { EmbeddingError } from "./parts.js";

/** What a client may be told of a failure, and the same with its cause, for the operator. */
export function explain(error: unknown): { reason: string; detail: string } {
  const { message, cause } = error instanceof EmbeddingError ? error : { message: "Embedding failed.", cause: error };
  const text = cause instanceof Error ? cause.message : typeof cause === "string" ? cause : undefined;
  return { reason: message, detail: text ? `${message} (${text})` : message };
}
