import type {
  HttpService,
  ListenOptions,
  Listener,
  NodeListener,
  RedisClient,
  RedisClientOptions,
  Stdio,
} from "./contract.js";

const NO_SERVING = "serve() needs Node. In a browser, use FrontMcpInstance.createDirect() and its connect()";

export function writeLogLine(line: string): void {
  console.debug(line);
}

/** A browser does not say. */
export function heapLimitBytes(): number {
  return 2 ** 30;
}

export function exitIfStuck(): void {}

export function isProduction(): boolean {
  return false;
}

export function readFileBytes(file: string | URL, _declaredAt: string | undefined): Promise<Uint8Array> {
  return Promise.reject(new Error(`A browser cannot read the file ${String(file)}. Give the text, or { url }`));
}

export function nodeListener(_service: HttpService): Promise<NodeListener> {
  return Promise.reject(new Error("serve() needs Node, and so does createHandler(). Use createFetchHandler()"));
}

export function listen(_options: ListenOptions): Promise<Listener> {
  return Promise.reject(new Error(NO_SERVING));
}

export function onStopSignal(_drain: () => Promise<void>): () => void {
  throw new Error(NO_SERVING);
}

export function connectRedis(_options: RedisClientOptions): Promise<RedisClient> {
  return Promise.reject(new Error("The redis option needs Node"));
}

export function openStdio(): Stdio {
  throw new Error(NO_SERVING);
}
