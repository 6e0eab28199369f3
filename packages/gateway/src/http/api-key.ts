// The key is compared in constant time, and leaves this module only as the caller's token, which the host hashes.
import { createHash, randomBytes, timingSafeEqual } from "node:crypto";
import { existsSync, linkSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { AuthContext } from "codecall/host";
import type { GatewayConfig } from "../config/config.js";
import { ConfigError, readBytes } from "../config/document.js";
import { decodeText } from "../text.js";
import { restFailure } from "./responses.js";
import { systemCodeOf } from "../values.js";

export function keyFileOf({ dataDir }: GatewayConfig): string {
  return join(dataDir, "api_key");
}

/** From the environment, else the config, else the key file. Undefined when none has one. */
export function findApiKey(config: GatewayConfig): string | undefined {
  const file = keyFileOf(config);
  const key = config.apiKey() ?? (existsSync(file) ? (decodeText(readBytes(file))?.trim() ?? "") : undefined);
  if (key === "") throw new ConfigError(`${file} holds no key. Delete it, and a new one is made`);
  if (key !== undefined && !/^[\x20-\x7e]+$/.test(key))
    throw new ConfigError("The API key must be printable ASCII, since it travels in an HTTP header");
  return key;
}

/** Makes the key file if there is no key yet. */
export function obtainApiKey(config: GatewayConfig): string {
  const found = findApiKey(config);
  if (found !== undefined) return found;
  const file = keyFileOf(config);
  const draft = `${file}.${randomBytes(8).toString("hex")}`;
  try {
    mkdirSync(config.dataDir, { recursive: true, mode: 0o700 });
    writeFileSync(draft, `${randomBytes(32).toString("hex")}\n`, { mode: 0o600, flag: "wx" });
    try {
      // A link appears whole or not at all, so two gateways that start together end up with one key.
      linkSync(draft, file);
    } finally {
      rmSync(draft);
    }
  } catch (cause) {
    const code = systemCodeOf(cause);
    if (code !== "EEXIST" || !existsSync(file))
      throw new ConfigError(`Cannot create ${file} (${code}). Set CODECALL_API_KEY, or a writable data_dir`, { cause });
  }
  return obtainApiKey(config);
}

export function requireApiKey(key: string): (request: Request) => AuthContext | Response {
  const hash = (text: string): Buffer => createHash("sha256").update(text).digest();
  const expected = hash(key);
  return ({ headers, url }) => {
    const offered = [
      headers.get("x-api-key"),
      /^Bearer +(.+)$/i.exec(headers.get("authorization") ?? "")?.[1],
      new URL(url).searchParams.get("apikey"),
    ];
    if (offered.some((candidate) => candidate && timingSafeEqual(hash(candidate), expected))) return { token: key };
    const message = "Send the gateway's API key in the X-API-Key header, as a bearer token, or as ?apikey=";
    return restFailure(401, "UNAUTHORIZED", message, { "www-authenticate": 'Bearer realm="codecall"' });
  };
}
