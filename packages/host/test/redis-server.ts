import { spawn } from "node:child_process";
import { randomInt } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";
import { onTestFinished } from "vitest";

const installed = fileURLToPath(new URL("../../../.cache/redis/bin", import.meta.url));

/** Below the range that the system hands out, so that nothing else takes it while Redis is stopped. */
async function freePort() {
  const port = randomInt(20_000, 32_000);
  const server = createServer().listen(port, "127.0.0.1");
  try {
    await once(server, "listening");
  } catch (error) {
    if (error.code === "EADDRINUSE") return freePort();
    throw error;
  }
  await once(server.close(), "close");
  return port;
}

/** A real Redis on loopback for one test. Its data outlives `stop`. REDIS_SERVER names another program, such as Valkey. */
export async function startRedis(...more) {
  const [port, dir] = [await freePort(), mkdtempSync(join(tmpdir(), "codecall-redis-"))];
  // With the default fsync, a busy disk lets Redis answer before it has written, and `stop` would lose that.
  const durable = ["--appendonly", "yes", "--appendfsync", "always", "--save", ""];
  const args = ["--bind", "127.0.0.1", "--port", `${port}`, "--dir", dir, ...durable, ...more];
  let child;
  const redis = {
    url: `redis://127.0.0.1:${port}`,
    start: () =>
      new Promise((ready, failed) => {
        const env = { ...process.env, PATH: installed + delimiter + process.env.PATH };
        let log = "";
        child = spawn(process.env.REDIS_SERVER ?? "redis-server", args, { env });
        child.on("error", (cause) => failed(new Error("There is no redis-server. Run .ci/redis/install", { cause })));
        child.on("exit", () => failed(new Error(`redis-server stopped:\n${log}`)));
        child.stdout.on("data", (chunk) => /ready to accept/i.test((log += chunk)) && ready(redis));
      }),
    async stop() {
      if (child.kill("SIGKILL")) await once(child, "exit");
    },
    /** Keeps its connections open and answers nothing, as a broken network does. */
    freeze: () => child.kill("SIGSTOP"),
    thaw: () => child.kill("SIGCONT"),
  };
  onTestFinished(async () => {
    await redis.stop();
    rmSync(dir, { recursive: true });
  });
  return redis.start();
}
