// How a command finds the gateway that serves the same config file. It never tries an address on a guess, which
// could hand the API key to another program.
import { createHash } from "node:crypto";
import { mkdirSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { z, type Logger } from "codecall/host";
import type { GatewayConfig } from "../config/config.js";
import { messageOf } from "../values.js";

const noticeSchema = z.object({ version: z.literal(1), pid: z.int().positive(), origin: z.url() });

function noticeFileOf({ dataDir, file }: GatewayConfig): string {
  return join(dataDir, "running", `${createHash("sha256").update(realpathSync(file)).digest("hex").slice(0, 16)}.json`);
}

function readNotice(file: string): z.output<typeof noticeSchema> | undefined {
  try {
    const notice = noticeSchema.parse(JSON.parse(readFileSync(file, "utf8")));
    process.kill(notice.pid, 0);
    return notice;
  } catch {
    return undefined; // No notice, or one that a killed gateway left behind.
  }
}

/** Returns the function that takes the notice back. */
export function announceRunning(config: GatewayConfig, origin: string, logger: Logger): () => void {
  const file = noticeFileOf(config);
  try {
    mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
    writeFileSync(file, JSON.stringify({ version: 1, pid: process.pid, origin }), { mode: 0o600 });
  } catch (error) {
    logger.warn("Commands will not find this gateway, and will start their own", { error: messageOf(error) });
  }
  return () => {
    if (readNotice(file)?.pid === process.pid) rmSync(file, { force: true });
  };
}

/** The origin of the gateway that serves this config, if one does. */
export function findRunning(config: GatewayConfig): string | undefined {
  return readNotice(noticeFileOf(config))?.origin;
}
