import { request } from "node:http";
import { text } from "node:stream/consumers";
import {
  ConfigError,
  findApiKey,
  findRunning,
  isRecord,
  systemCodeOf,
  type GatewayConfig,
  type RestReply,
} from "#gateway";

/**
 * Asks the gateway that serves this config. Undefined only when nothing was sent, so that a script never runs twice.
 * It does not use fetch, which gives up on an answer after five minutes, half of what a script may take.
 */
export async function askRunningGateway(
  config: GatewayConfig,
  path: string,
  body?: object,
): Promise<RestReply | undefined> {
  const origin = findRunning(config);
  if (origin === undefined) return undefined;
  const headers = { "x-api-key": findApiKey(config) ?? "", "content-type": "application/json" };
  try {
    const { status, answer } = await new Promise<{ status: number; answer: string }>((resolve, reject) => {
      request(origin + path, { method: body ? "POST" : "GET", headers, agent: false }, (response) => {
        text(response).then((answer) => resolve({ status: response.statusCode ?? 500, answer }), reject);
      })
        .on("error", reject)
        .end(body && JSON.stringify(body));
    });
    // A gateway that is shutting down refuses a request before it reads it.
    if (status === 503) return undefined;
    if (status === 401)
      throw new ConfigError(
        `The gateway at ${origin} refused the API key. Set CODECALL_API_KEY to its key, or pass --standalone`,
      );
    if (status === 413)
      throw new ConfigError(
        `The request is too large for the gateway at ${origin}. Send less input, or pass --standalone`,
      );
    const parsed: unknown = JSON.parse(answer);
    return { status, body: isRecord(parsed) ? parsed : {} };
  } catch (cause) {
    if (cause instanceof ConfigError) throw cause;
    const code = systemCodeOf(cause);
    if (code === "ECONNREFUSED") return undefined;
    const doubt = body ? " The script may have run." : "";
    throw new Error(`The gateway at ${origin} gave no answer (${code ?? "not JSON"}).${doubt}`, { cause });
  }
}
