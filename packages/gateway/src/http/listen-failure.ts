import { ConfigError } from "../config/document.js";
import type { Listen } from "../config/listen.js";
import { systemCodeOf } from "../values.js";

const LISTEN_FAILURES: Record<string, string> = {
  EADDRINUSE: "another program uses that port",
  EACCES: "this user may not use that port",
  EADDRNOTAVAIL: "that is not an address of this machine",
  ENOTFOUND: "that host name is unknown",
};

/** A {@link ConfigError} where the address is at fault, and else the cause itself. */
export function explainListenFailure(cause: unknown, { host, port }: Listen, flag: string): unknown {
  const why = LISTEN_FAILURES[systemCodeOf(cause) ?? ""];
  return why
    ? new ConfigError(`Cannot listen on ${host}:${port}: ${why}. Choose another with ${flag}`, { cause })
    : cause;
}
