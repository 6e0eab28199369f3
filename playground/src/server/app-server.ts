import { Client, InMemoryTransport, type CallToolResult } from "@modelcontextprotocol/client";
import { AuditLoggerService } from "codecall";
import type { Problem } from "../problem.ts";
import type { AppErrors } from "./app-errors.ts";
import { watchCalls, type CallWatcher } from "./call-watcher.ts";
import { explainTools } from "./capabilities.ts";
import { checkScript } from "./check-script.ts";
import type { PageListener } from "./contract.ts";
import { borrowContext, type Insider } from "./insider.ts";
import { loadApp } from "./load-app.ts";
import { Recorder } from "./recorder.ts";

/** A person may take long over a question, and the page has a Stop button. */
const PATIENCE_MS = 24 * 60 * 60_000;
/** How long a request waits for a cancelled one to end. A tool may ignore its signal. */
const WIND_DOWN_MS = 1000;

/** The app's server, with an MCP client connected to it. */
export class AppServer {
  readonly #client: Client;
  readonly #insider: Insider;
  readonly #recorder: Recorder;
  readonly #watcher: CallWatcher;
  #call: AbortController | undefined;

  static async start(url: string, errors: AppErrors, page: PageListener): Promise<AppServer> {
    const recorder = new Recorder((activity) => page.activity(activity));
    const watcher = watchCalls(recorder, errors);
    try {
      const server = await loadApp(url, errors, watcher.plugin);
      const insider = await borrowContext(server);
      insider.context.get(AuditLoggerService).subscribe((event) => recorder.event(event));

      // A hook that fails here keeps its stack, which the client would not get.
      await server.listTools();

      const client = new Client(
        { name: "codecall-playground", version: "1.0.0" },
        { capabilities: { elicitation: { form: {} } }, versionNegotiation: { mode: "auto" } },
      );
      client.setRequestHandler("elicitation/create", async ({ params }) => {
        await recorder.flush();
        return page.ask({ message: params.message, schema: "requestedSchema" in params ? params.requestedSchema : {} });
      });
      const [clientEnd, serverEnd] = InMemoryTransport.createLinkedPair();
      await server.connect(serverEnd);
      await client.connect(clientEnd);

      const report = async (): Promise<void> =>
        page.capabilities(await explainTools(insider, (await client.listTools()).tools));
      let due: ReturnType<typeof setTimeout> | undefined;
      server.scope.tools.subscribe(() => {
        clearTimeout(due);
        due = setTimeout(() => void report(), 100);
      });
      await report();
      return new AppServer(client, insider, recorder, watcher);
    } finally {
      await recorder.flush();
    }
  }

  private constructor(client: Client, insider: Insider, recorder: Recorder, watcher: CallWatcher) {
    this.#client = client;
    this.#insider = insider;
    this.#recorder = recorder;
    this.#watcher = watcher;
  }

  async call(request: number, name: string, args: Record<string, unknown>): Promise<CallToolResult> {
    const { signal } = (this.#call = new AbortController());
    await Promise.race([this.#watcher.idle(), new Promise((resolve) => setTimeout(resolve, WIND_DOWN_MS))]);
    signal.throwIfAborted();
    this.#recorder.begin(request);
    try {
      const result = await this.#client.callTool({ name, arguments: args }, { signal, timeout: PATIENCE_MS });
      // An in-memory transport passes objects as they are, where any other would pass JSON.
      return JSON.parse(JSON.stringify(result)) as CallToolResult;
    } finally {
      await this.#recorder.flush();
    }
  }

  cancel(): void {
    this.#call?.abort();
  }

  check(script: string): Promise<Problem[]> {
    return checkScript(this.#insider, script);
  }
}
