import { Client, InMemoryTransport, type CallToolResult } from "@modelcontextprotocol/client";
import { AuditLoggerService } from "codecall";
import type { Problem } from "../problem.ts";
import { explainTools } from "./capabilities.ts";
import { checkScript } from "./check-script.ts";
import type { PageListener } from "./contract.ts";
import { borrowContext, type Insider } from "./insider.ts";
import { loadApp } from "./load-app.ts";
import { Recorder } from "./recorder.ts";

/** A person may take long over a question, and the page has a Stop button. */
const PATIENCE_MS = 24 * 60 * 60_000;

/** The app's server, with an MCP client connected to it. */
export class AppServer {
  readonly #client: Client;
  readonly #insider: Insider;
  readonly #recorder: Recorder;
  #call: AbortController | undefined;

  static async start(code: string, page: PageListener): Promise<AppServer> {
    const recorder = new Recorder((activity) => page.activity(activity));
    try {
      const server = await loadApp(code);
      const insider = await borrowContext(server);
      insider.context.get(AuditLoggerService).subscribe((event) => recorder.event(event));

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
      return new AppServer(client, insider, recorder);
    } finally {
      await recorder.flush();
    }
  }

  private constructor(client: Client, insider: Insider, recorder: Recorder) {
    this.#client = client;
    this.#insider = insider;
    this.#recorder = recorder;
  }

  async call(name: string, args: Record<string, unknown>): Promise<CallToolResult> {
    const { signal } = (this.#call = new AbortController());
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
