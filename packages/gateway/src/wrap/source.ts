import type { ElicitResult } from "@modelcontextprotocol/client";
import type { SourceCallContext, Source } from "codecall/core";
import type { ToolContext } from "codecall/host";
import { fromMcpClient } from "codecall/mcp";
import { NOBODY_TO_ASK, NO_TIMEOUT_MS, type Link, type Origin } from "./link.js";

const FROM_SCRIPT = "A script cannot wait for the user's input. Invoke this tool by itself.";

/** A wrapped server's tools under their own names, called as whoever called the wrapper. */
export function wrappedSource(link: Link, server: string): Source {
  const inner = fromMcpClient(link.client, { name: server, prefix: "", callTimeoutMs: NO_TIMEOUT_MS });
  return {
    asksUser: true,
    start(context) {
      link.onStrayLog = (fields) => context.logger.info("The server sent a log message", { server, ...fields });
      return inner.start?.(context);
    },
    tools: () => inner.tools(),
    instructionsFor: () => inner.instructions,
    checkInput: (...args) => inner.checkInput?.(...args),
    call: (tool, input, call) => link.as(originOf(call), () => inner.call(tool, input, call)),
    close: () => inner.close?.(),
  };
}

function originOf(call: SourceCallContext): Origin {
  // In the plugin, a call's context is the host's. After a question, it is that of the request with the answer.
  const context = (): ToolContext => call.context as ToolContext;
  return {
    caller: context().context,
    // The protocol takes any JSON, and the host passes it on as it is.
    log: (level, data) => context().notify(data as string, level),
    async ask(question) {
      if (context().parents.some(({ name }) => name !== "codecall:invoke")) throw new Error(FROM_SCRIPT);
      if (!call.user?.modes.includes("form")) throw new Error(NOBODY_TO_ASK);
      // The link's client checks the answer's shape before the server sees it.
      return (await call.user.ask(question)) as ElicitResult;
    },
  };
}
