import { existsSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { RunningServer, ServerConfig } from "codecall/host";
import { vi } from "vitest";
import * as firstHost from "#host/testing";
import type { Approver } from "./client.js";

export interface TestOptions {
  /**
   * The path of a file that calls `serve`, or exports a server or apps; from Vitest's root, else from the test file.
   * `test.use` also takes a server class, an app class or a config.
   */
  server?: string | ServerConfig | (abstract new (...args: never[]) => object);
  /** Set in `process.env` from before the file is imported until its server closes. */
  env?: Record<string, string>;
  /** Default: any free port. */
  port?: number;
  /** Sent with every request, to sign in. */
  headers?: Record<string, string>;
  /** How the client answers when a call needs approval. By default it cannot be asked. */
  approvals?: Approver;
  /** A name for the server. Tests under different names do not share one. */
  project?: string;
  /** Leaves out the server's `auth`. Default false. */
  publicMode?: boolean;
}

type ServerOptions = Omit<TestOptions, "headers" | "approvals">;
/** `name` is its path from Vitest's root. */
type TestFile = { filepath: string; name: string };

/** The server of one test file. Tests with the same options share it; other options replace it. */
export class ServerUnderTest {
  #current: { options: ServerOptions; running: Promise<RunningServer<string>>; restoreEnv(): void } | undefined;
  #turn: Promise<unknown> = Promise.resolve();
  #hasImported = false;

  /** Takes turns, so that concurrent tests start one server. */
  start(options: ServerOptions, testFile: TestFile): Promise<RunningServer<string>> {
    const started = this.#turn.then(async () => {
      if (this.#current && isDeepStrictEqual(this.#current.options, options)) return this.#current.running;
      await this.close();
      const restoreEnv = setEnv(options.env ?? {});
      this.#current = { options, restoreEnv, running: this.#launch(options, testFile) };
      return this.#current.running;
    });
    // The test that asked gets the failure.
    this.#turn = started.catch(() => {});
    return started;
  }

  async close(): Promise<void> {
    const current = this.#current;
    this.#current = undefined;
    // A server that failed to start has already failed its tests.
    await (await current?.running.catch(() => undefined))?.close();
    current?.restoreEnv();
  }

  async #launch(
    { server, env, port = 0, publicMode }: ServerOptions,
    testFile: TestFile,
  ): Promise<RunningServer<string>> {
    if (server === undefined) {
      throw new Error(
        'No server to test. Call test.use({ server }), or set test.provide.codecall to { server: "src/main.ts" } in the Vitest config',
      );
    }
    // The first import shares its modules with the test file, unless they would have missed `env`.
    if (typeof server === "string" && (this.#hasImported || env)) vi.resetModules();
    // Imported after the reset: where Vitest inlines this package, the app is about to get a fresh host too.
    const host = typeof server === "string" ? await import("#host/testing") : firstHost;
    const start = (config: ServerConfig, own: firstHost.HttpOptions = {}): Promise<RunningServer<string>> =>
      host.overHttp(
        {
          ...config,
          ...(publicMode && { auth: undefined }),
          logging: { level: config.logging?.logger ? undefined : "warn", ...config.logging },
        },
        { ...own, port, host: undefined, handleSignals: false },
      );

    let exported: unknown[] = [server];
    if (typeof server === "string") {
      let served: Promise<RunningServer<string>> | undefined;
      host.serveRedirect.to = (config, own) => (served ??= start(config, own.stdio ? {} : own));
      this.#hasImported = true;
      try {
        const module = await vi.importActual(locate(server, testFile));
        exported = [module.default, ...Object.values(module)];
      } catch (error) {
        await (await served?.catch(() => undefined))?.close();
        throw error;
      } finally {
        host.serveRedirect.to = undefined;
      }
      if (served) return served;
    }
    const config = host.serverAmong(exported);
    if (config) return start(config);
    throw new Error(
      typeof server === "string"
        ? `${server} neither calls serve() as it loads, nor exports a server or an app`
        : "The server under test must be a path, a @FrontMcp class, an @App class or a server config",
    );
  }
}

function locate(entry: string, { filepath, name }: TestFile): string {
  const root = filepath.endsWith(name) ? filepath.slice(0, -name.length) : process.cwd();
  const candidates = [root, dirname(filepath)].map((directory) => resolve(directory, entry));
  const found = candidates.find((path) => existsSync(path));
  if (found) return found;
  throw new Error(`The server under test is not at ${[...new Set(candidates)].join(" or ")}`);
}

function setEnv(env: Record<string, string>): () => void {
  const before = Object.keys(env).map((name) => [name, process.env[name]] as const);
  Object.assign(process.env, env);
  return () => {
    for (const [name, value] of before) {
      if (value === undefined) delete process.env[name];
      else process.env[name] = value;
    }
  };
}
