// FrontMCP's `transport` settings. Two are honoured; any other is named in the log, so that an app still starts.
import { z } from "zod";
import { flag } from "./declarations.js";
import { type AuthConfig, type PublicAuth, isPublicAuth } from "../auth/options.js";
import type { Logger } from "../logger.js";

/** How clients of the revisions before 2026-07-28 are served over HTTP. */
interface ProtocolConfig {
  /** Answers in plain JSON a request that accepts no event stream. Default false: it gets 406. */
  json?: boolean;
  /** With false, a request that names no session is served without one. Default true: it gets 400. */
  strictSession?: boolean;
  /** Asks for the HTTP+SSE transport of 2024, which is not served. */
  legacy?: boolean;
  [field: string]: unknown;
}

export interface TransportConfig {
  /** A preset's name does nothing. */
  protocol?: ProtocolConfig | string;
  [field: string]: unknown;
}

export const transportSchema = z.looseObject({
  protocol: z.union([z.string(), z.looseObject({ json: flag, strictSession: flag, legacy: flag })]).optional(),
});

export function protocolOf({ transport }: { transport?: TransportConfig }): ProtocolConfig {
  return typeof transport?.protocol === "object" ? transport.protocol : {};
}

export function warnOfUnusedFields(
  config: { transport?: TransportConfig; auth?: AuthConfig | PublicAuth },
  logger: Logger,
): void {
  const { transport = {}, auth } = config;
  const protocol = protocolOf(config);
  const others = (prefix: string, given: object, ...known: string[]): string[] =>
    Object.keys(given).flatMap((field) => (known.includes(field) ? [] : `${prefix}.${field}`));
  const fields = [
    ...others("transport", transport, ...(typeof transport.protocol === "string" ? [] : ["protocol"])),
    ...others("transport.protocol", protocol, "json", "strictSession", "legacy"),
    ...(isPublicAuth(auth) ? others("auth", auth, "mode") : []),
  ];
  if (fields.length > 0) logger.warn("These settings do nothing here", { fields });
  if (protocol.legacy) {
    logger.warn("transport.protocol.legacy does nothing here: there is no /sse endpoint, only Streamable HTTP");
  }
}
