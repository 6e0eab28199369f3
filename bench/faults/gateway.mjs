// `codecall stdio` behind the SDK's client. The transport is our own, since the faults need the process and its pipes,
// and must know which replies have arrived.
import { createInterface } from "node:readline";
import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises";
import { Client } from "@modelcontextprotocol/client";

export class Gateway {
  /** False once it has been told to end, or has ended. */
  usable = true;
  #client = new Client({ name: "faults", version: "1" });
  #child;
  #transport;
  /** The latest tool call: its id, its reply, and the ping that followed its cancellation. */
  #call = {};

  constructor(child) {
    this.#child = child;
    const transport = (this.#transport = {
      start: async () => undefined,
      close: async () => void child.stdin.end(),
      send: async (message) => {
        if (message.method === "tools/call") this.#call = { id: message.id };
        if (message.method === "ping") this.#call.pingId = message.id;
        child.stdin.write(`${JSON.stringify(message)}\n`);
      },
    });
    // Writing to a process that has been killed fails, and `close` reports its end.
    child.stdin.on("error", () => undefined);
    child.on("close", () => {
      this.usable = false;
      transport.onclose?.();
    });
    createInterface({ input: child.stdout }).on("line", (line) => {
      // A process that is killed may leave half a line.
      if (!line.endsWith("}")) return;
      const message = JSON.parse(line);
      const call = this.#call;
      if (message.id !== undefined && message.id === call.pingId) call.sawCancellation = true;
      if (message.id !== undefined && message.id === call.id && !call.sawCancellation) call.reply = message;
      transport.onmessage?.(message);
    });
    this.ready = this.#client.connect(transport, { timeout: 120_000 });
  }

  /**
   * Gives no `reply` if it was lost. One that left before the gateway could know of a cancellation has `crossed` it: a
   * ping sent after the cancellation tells those from later ones, which are dropped.
   */
  async call(name, args, options) {
    try {
      await this.#client.callTool({ name, arguments: args }, options);
      return { reply: this.#call.reply };
    } catch (error) {
      if (this.#call.reply) return { reply: this.#call.reply };
      // It fails only when the process has ended, and then no reply can come.
      if (this.usable) await this.#client.ping().catch(() => undefined);
      return { reply: this.#call.reply, crossed: this.#call.reply !== undefined, error };
    }
  }

  signal(name) {
    this.usable = false;
    this.#child.kill(name);
  }

  /** Ends its input, and goes on reading. */
  closeInput() {
    this.usable = false;
    this.#child.stdin.end();
  }

  /** Stops reading, which the gateway learns only when it writes. Its process stalls for `stallMs`. */
  async closeOutput(stallMs = 0) {
    // Stopped, so that all it has sent is read first.
    this.signal("SIGSTOP");
    await sleep(10);
    await nextTurn();
    this.#child.stdout.destroy();
    setTimeout(() => this.#child.kill("SIGCONT"), stallMs);
  }

  /** Closes both pipes. With a stall, as on a busy machine, the next request can come before the gateway notices. */
  async disconnect(stallMs) {
    await this.closeOutput(stallMs);
    this.#child.stdin.destroy();
    this.#transport.onclose?.();
  }
}
