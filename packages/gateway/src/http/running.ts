// How a command finds the gateway that serves the same config file. It never tries an address on a guess, which
// could hand the API key to another program.
import { createHash } from "node:crypto";
import { mkdirSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { z, type Logger } from "codecall/host";
import type { GatewayConfig } from "../config/config.js";
import { messageOf } from "../values.js";

const noticeSchema = z.object({
  version: z.literal(1),
  pid: z.int().positive(),
  origin: z.url(),
  /** A console's. It lasts only as long as that process. */
  key: z.string().optional(),
});

type Notice = z.output<typeof noticeSchema>;
type Place = Pick<Notice, "origin" | "key">;
/** A gateway's console has an address of its own, and so a notice of its own. */
type Service = "gateway" | "console";

const UNANNOUNCED: Record<Service, string> = {
  gateway: "Commands will not find this gateway, and will start their own",
  console: "codecall console will not find this console, and will start its own",
};

function noticeFileOf({ dataDir, file }: GatewayConfig, service: Service): string {
  const name = createHash("sha256").update(realpathSync(file)).digest("hex").slice(0, 16);
  return join(dataDir, "running", `${name}${service === "console" ? ".console" : ""}.json`);
}

function readNotice(file: string): Notice | undefined {
  try {
    const notice = noticeSchema.parse(JSON.parse(readFileSync(file, "utf8")));
    process.kill(notice.pid, 0);
    return notice;
  } catch {
    return undefined; // No notice, or one that a killed gateway left behind.
  }
}

/** Returns the function that takes the notice back. */
export function announceRunning(config: GatewayConfig, service: Service, place: Place, logger: Logger): () => void {
  const file = noticeFileOf(config, service);
  try {
    mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
    writeFileSync(file, JSON.stringify({ version: 1, pid: process.pid, ...place }), { mode: 0o600 });
  } catch (error) {
    logger.warn(UNANNOUNCED[service], { error: messageOf(error) });
  }
  return () => {
    if (readNotice(file)?.pid === process.pid) rmSync(file, { force: true });
  };
}

/** The origin of the gateway that serves this config, if one does. */
export function findRunning(config: GatewayConfig): string | undefined {
  return readNotice(noticeFileOf(config, "gateway"))?.origin;
}

/** The console of the gateway that serves this config, if it has one. */
export function findRunningConsole(config: GatewayConfig): Required<Place> | undefined {
  const { origin, key } = readNotice(noticeFileOf(config, "console")) ?? {};
  return origin && key ? { origin, key } : undefined;
}
