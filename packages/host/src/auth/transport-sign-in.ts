// Guarantees: under `auth`, an HTTP transport that the app wired up itself serves no request that has not signed in.
// Assumes that a transport which carries HTTP requests either has the SDK's methods or passes on their headers.
import { type AuthInfo, type Transport, isJSONRPCRequest } from "@modelcontextprotocol/server";
import { FAILED, isResponse, refused, rpcError } from "../http/responses.js";
import { identify } from "../identity.js";
import { isRecord } from "../json.js";
import type { Logger } from "../logger.js";
import type { SignIn } from "./sign-in.js";

interface NodeRequest {
  method?: string;
  url?: string;
  originalUrl?: string;
  headers: Record<string, string | string[] | undefined>;
  auth?: AuthInfo;
}

interface NodeResponse {
  req: NodeRequest;
  writeHead(status: number, headers: Record<string, string>): unknown;
  end(body: string): unknown;
}

type Method = (request: unknown, ...rest: unknown[]) => Promise<unknown>;

/** The members of the SDK's HTTP transports. The first version's SSE transport keeps its stream in `res`. */
interface HttpMembers {
  handleRequest?: Method;
  handlePostMessage?: Method;
  res?: NodeResponse;
}

const UNCHECKED =
  "This server has auth, which it cannot apply to this transport. Mount it with createHandler() or createFetchHandler()";

export class TransportSignIn {
  readonly #transport: Transport & HttpMembers;
  readonly #signIn: SignIn;
  readonly #logger: Logger;
  readonly #admitted = new WeakSet<object>();
  #owner: { caller: string | undefined } | undefined;

  /** Puts the sign-in in front of the transport's own methods. */
  constructor(transport: Transport & HttpMembers, signIn: SignIn, logger: Logger) {
    this.#transport = transport;
    this.#signIn = signIn;
    this.#logger = logger;
    for (const name of ["handleRequest", "handlePostMessage"] as const) {
      const handle = transport[name]?.bind(transport);
      if (handle) transport[name] = (request, ...rest) => this.#handle(handle, request, rest);
    }
  }

  /** An SSE transport answers its first request as it starts. False if that request has been refused. */
  async admitStream(): Promise<boolean> {
    const { handlePostMessage, res } = this.#transport;
    if (!handlePostMessage) return true;
    if (!res) throw new TypeError(UNCHECKED);
    return this.#admitNode(res.req, res);
  }

  /** Call it once connected. It catches what went round the methods, as through a transport that wraps another. */
  refuseUnchecked(): void {
    const transport = this.#transport;
    const deliver = transport.onmessage;
    transport.onmessage = (message, extra) => {
      const cameOverHttp = extra !== undefined && ("request" in extra || "requestInfo" in extra);
      if (!cameOverHttp || (extra.authInfo && this.#admitted.has(extra.authInfo))) return deliver?.(message, extra);
      this.#logger.error(UNCHECKED);
      if (!isJSONRPCRequest(message)) return;
      // It fails only if the client has gone.
      transport.send({ jsonrpc: "2.0", id: message.id, error: { code: -32000, message: UNCHECKED } }).catch(() => {});
    };
  }

  /** Each cast follows the test that tells which of the SDK's two signatures was used. */
  async #handle(handle: Method, request: unknown, rest: unknown[]): Promise<unknown> {
    const [second] = rest;
    if (isRecord(second) && "writeHead" in second) {
      const admitted = await this.#admitNode(request as NodeRequest, second as unknown as NodeResponse);
      return admitted ? handle(request, ...rest) : undefined;
    }
    if (Object.prototype.toString.call(request) !== "[object Request]") throw new TypeError(UNCHECKED);
    const options = second as { authInfo?: AuthInfo } | undefined;
    const authInfo = await this.#admit(() => request as Request, undefined, options?.authInfo);
    return isResponse(authInfo) ? authInfo : handle(request, { ...options, authInfo });
  }

  async #admitNode(req: NodeRequest, res: NodeResponse): Promise<boolean> {
    const verdict = await this.#admit(() => headOf(req), req, req.auth);
    if (!isResponse(verdict)) {
      req.auth = verdict;
      return true;
    }
    res.writeHead(verdict.status, Object.fromEntries(verdict.headers));
    res.end(await verdict.text());
    return false;
  }

  /** Never rejects, since few apps would catch it. */
  async #admit(request: () => Request, context: unknown, own: AuthInfo | undefined): Promise<AuthInfo | Response> {
    try {
      const auth = await this.#signIn(request(), context);
      if (isResponse(auth)) return auth;
      // The SDK only hands it on, so it need not have the SDK's fields.
      const authInfo = { ...(auth ?? own) } as AuthInfo;
      const { caller } = identify("http", authInfo);
      // Until there is a session, each request may be the one that opens it.
      if (this.#transport.sessionId === undefined || !this.#owner) this.#owner = { caller };
      else if (this.#owner.caller !== caller) return rpcError(404, -32001, "Session not found");
      this.#admitted.add(authInfo);
      return authInfo;
    } catch (error) {
      this.#logger.error("An HTTP request failed", { error });
      return refused(true, FAILED);
    }
  }
}

/** Without the body, which the transport has yet to read. */
function headOf({ method, url = "/", originalUrl = url, headers }: NodeRequest): Request {
  const fields = Object.entries(headers).flatMap(([name, value = []]) =>
    name.startsWith(":") ? [] : [value].flat().map((each): [string, string] => [name, each]),
  );
  const { origin } = new URL(`http://${String(headers.host ?? headers[":authority"] ?? "localhost")}`);
  return new Request(origin + originalUrl, { method, headers: fields });
}
