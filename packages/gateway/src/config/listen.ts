export interface Listen {
  readonly host: string;
  readonly port: number;
}

/** Reads `host:port`, `[::1]:port`, `port` (on loopback) or `:port` (on every interface). Undefined for anything else. */
export function parseListen(text: string): Listen | undefined {
  const [, host = "127.0.0.1", port] = /^(?:(\[[\da-f:.]+\]|[\w.-]*):)?(\d{1,5})$/i.exec(text.trim()) ?? [];
  return port === undefined || Number(port) > 65_535 ? undefined : { host: host || "0.0.0.0", port: Number(port) };
}
