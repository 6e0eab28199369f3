import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";

/** A temporary folder and the processes that work in it. Both go at `close`, or when this process exits. */
export class Workspace {
  folder = mkdtempSync(join(tmpdir(), "codecall-faults-"));
  #children = new Set();
  #closed = false;
  #remove = () => {
    for (const child of this.#children) child.kill("SIGKILL");
    rmSync(this.folder, { recursive: true, force: true, maxRetries: 5 });
  };

  constructor() {
    process.once("exit", this.#remove);
  }

  spawn(command, args, { home = this.folder, path = process.env.PATH } = {}) {
    if (this.#closed) throw new Error("The test has ended");
    // Starting gateways takes most of the time, and from Node 22 on the cache shortens that.
    const env = { PATH: path, HOME: home, USERPROFILE: home, NODE_COMPILE_CACHE: join(this.folder, "compiled") };
    const child = spawn(command, args, { cwd: home, env, stdio: ["pipe", "pipe", "ignore"] });
    if (child.pid !== undefined) this.#children.add(child);
    return child.on("exit", () => this.#children.delete(child));
  }

  async close() {
    this.#closed = true;
    await Promise.all([...this.#children].map((child) => child.kill("SIGKILL") && once(child, "exit")));
    process.off("exit", this.#remove);
    this.#remove();
  }
}

/** Gives the URL of a new Redis on loopback. REDIS_SERVER names another program, such as Valkey. */
export async function startRedis(workspace) {
  const probe = createServer();
  await once(probe.listen(0, "127.0.0.1"), "listening");
  const { port } = probe.address();
  await once(probe.close(), "close");
  const path = join(import.meta.dirname, "../../.cache/redis/bin") + delimiter + process.env.PATH;
  const args = ["--bind", "127.0.0.1", "--port", `${port}`, "--save", ""];
  const child = workspace.spawn(process.env.REDIS_SERVER ?? "redis-server", args, { path });
  return new Promise((resolve, reject) => {
    let log = "";
    child.on("error", (cause) => reject(new Error("There is no redis-server. Run .ci/redis/install", { cause })));
    child.on("exit", () => reject(new Error(`redis-server stopped:\n${log}`)));
    child.stdout.on("data", (chunk) => /ready to accept/i.test((log += chunk)) && resolve(`redis://127.0.0.1:${port}`));
  });
}
