import { CLIENT_CAPABILITIES_META_KEY, type JSONRPCMessage, type Transport } from "@modelcontextprotocol/server";

/** How long a client on stdio has to show its capabilities. */
const WAIT_MS = 2000;

/** Whether a server may have a client that can ask its user. Only a stdio server, with its one client, can rule it out. */
export class ClientElicitation {
  readonly #answer: Promise<boolean>;
  #resolve: ((isPossible: boolean) => void) | undefined;
  #timer: ReturnType<typeof setTimeout> | undefined;

  constructor(servesStdio: boolean) {
    this.#answer = new Promise((resolve) => (this.#resolve = resolve));
    if (!servesStdio) this.#settle(true);
  }

  /** The same answer every time. Never rejects. */
  isPossible(): Promise<boolean> {
    if (this.#resolve) this.#timer ??= setTimeout(() => this.#settle(true), WAIT_MS);
    return this.#answer;
  }

  /** Call it once the stdio transport has its listener. */
  follow(transport: Transport): void {
    const { onmessage } = transport;
    transport.onmessage = (message, extra) => {
      const capabilities = this.#resolve && capabilitiesIn(message);
      if (capabilities && typeof capabilities === "object") this.#settle("elicitation" in capabilities);
      onmessage?.(message, extra);
    };
  }

  close(): void {
    this.#settle(false);
  }

  #settle(isPossible: boolean): void {
    clearTimeout(this.#timer);
    this.#resolve?.(isPossible);
    this.#resolve = undefined;
  }
}

/** The old era has them in its handshake, and the new one in every request. */
function capabilitiesIn(message: JSONRPCMessage): unknown {
  if (!("method" in message)) return undefined;
  const { method, params } = message;
  return method === "initialize" ? params?.capabilities : params?._meta?.[CLIENT_CAPABILITIES_META_KEY];
}
