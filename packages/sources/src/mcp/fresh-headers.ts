import { messageOf, redactExplanation, within } from "#core/sources";
import { headersSchema } from "../upstream/options.js";
import type { Address } from "./options.js";
import type { Problem } from "../upstream/problem.js";

/** The address with the headers that its `getHeaders` gives now, or why it gave none. */
export async function withFreshHeaders(
  target: Address,
  { timeoutMs, signal }: { readonly timeoutMs: number; readonly signal: AbortSignal },
): Promise<Address | Problem> {
  const { getHeaders } = target;
  if (!getHeaders) return target;
  const down = (fix: string): Problem => ({ state: "down", reason: "its headers could not be made", fix });
  let outcome: Address | Problem = down(`They did not come within ${timeoutMs} ms`);
  const givingUp = new AbortController();
  const making = async (): Promise<void> => {
    try {
      const { data, error } = headersSchema.safeParse(await getHeaders({ signal: givingUp.signal }));
      if (!data) return void (outcome = down(`Expected names and text values. ${error.issues[0]?.message}`));
      const headers = new Headers(target.headers);
      for (const [name, value] of Object.entries(data)) headers.set(name, value);
      outcome = { ...target, headers: Object.fromEntries(headers) };
    } catch (error) {
      outcome = down(redactExplanation(messageOf(error), 1500));
    }
  };
  await within(timeoutMs, making(), signal);
  givingUp.abort();
  return outcome;
}
