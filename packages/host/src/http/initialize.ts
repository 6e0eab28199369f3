import { isInitializeRequest } from "@modelcontextprotocol/server";
import { isRecord } from "../json.js";
import { weigh } from "../memory/weigh.js";

const MAX_KEPT_BYTES = 4096;
const MAX_NAME_CHARS = 200;

/**
 * The SDK keeps a client's description and capabilities for as long as its session lasts. Of a large `initialize` it
 * is given only what a server acts on, so that every session is small and no client is refused for its icons.
 */
export function withSmallInitialize(body: unknown): unknown {
  if (Array.isArray(body)) return body.map(shortened);
  return shortened(body);
}

function shortened(message: unknown): unknown {
  if (weigh(message) <= MAX_KEPT_BYTES || !isInitializeRequest(message)) return message;
  const { protocolVersion, clientInfo, capabilities } = message.params;
  const flags = (given: unknown, ...names: string[]): object | undefined =>
    isRecord(given) ? Object.fromEntries(names.filter((name) => given[name]).map((name) => [name, {}])) : undefined;
  return {
    ...message,
    params: {
      protocolVersion,
      clientInfo: { name: start(clientInfo.name), version: start(clientInfo.version) },
      capabilities: {
        elicitation: flags(capabilities.elicitation, "form", "url"),
        sampling: flags(capabilities.sampling, "tools", "context"),
        roots: flags(capabilities.roots),
      },
    },
  };
}

/** Copied, since a slice would keep the whole text alive. */
function start(text: string): string {
  return text.slice(0, MAX_NAME_CHARS).split("").join("");
}
