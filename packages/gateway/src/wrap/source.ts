import type { Source } from "codecall/core";
import type { ToolContext } from "codecall/host";
import { fromMcpClient } from "codecall/mcp";
import { WrappedCalls } from "./calls.js";
import { NO_TIMEOUT_MS, type Link } from "./link.js";

/** A wrapped server's tools under their own names, called as whoever called the wrapper. */
export function wrappedSource(link: Link, server: string): Source {
  const inner = fromMcpClient(link.client, { name: server, prefix: "", callTimeoutMs: NO_TIMEOUT_MS });
  const calls = new WrappedCalls(link, inner);
  return {
    start(context) {
      link.onStrayLog = (fields) => context.logger.info("The server sent a log message", { server, ...fields });
      return inner.start?.(context);
    },
    tools: () => inner.tools(),
    instructionsFor: () => inner.instructions,
    checkInput: (...args) => inner.checkInput?.(...args),
    // In the plugin, a call's context is the host's.
    call: (tool, input, { context }) => calls.call(tool, input, context as ToolContext),
    close: () => inner.close?.(),
  };
}
