import { PORTABLE_QUERY } from "../model/meta-tools.js";
import { Engine } from "./engine.js";
import type { CodeCall } from "./in-process/code-call.js";
import { sourcesOfTools, withOwnApprovals, withToolsByName } from "./in-process/given-tools.js";
import { serveInProcess } from "./in-process/serve.js";
import { FOREIGN_OPTIONS, createOptionsSchema, type CodeCallOptions } from "./options/create.js";
import { parseOptions } from "./options/explain.js";
import { createLogger } from "./options/logging.js";
import { resolveSettings } from "./options/resolve.js";

/**
 * Starts CodeCall over plain functions, an agent SDK's tools and other sources, with no MCP server. Rejects with a `ZodError` for a wrong
 * option, and with another error for a schema that cannot be enforced or a source that cannot start.
 *
 * @example
 * const codeCall = await createCodeCall({
 *   tools: { double: { inputSchema: z.object({ n: z.number() }), execute: ({ n }) => n * 2 } },
 * });
 * await codeCall.execute({ script: `return callTool("double", { n: 21 })` }); // { status: "ok", result: 42 }
 */
export async function createCodeCall<Schemas>(given: CodeCallOptions<Schemas> = {}): Promise<CodeCall> {
  const named = withOwnApprovals(withToolsByName(given));
  const options = parseOptions(createOptionsSchema, named, "CodeCall options", FOREIGN_OPTIONS);
  const { sources = [], logging, onAudit, onActivity } = options;
  // An app that has a tool of that name from before keeps it.
  const { query = !Object.hasOwn(options.tools, PORTABLE_QUERY) } = options;
  const own = await sourcesOfTools({ ...(named as { tools?: object }).tools });
  const engine = new Engine({
    settings: resolveSettings({ ...options, query }, { isNew: true }),
    sources: [...own.sources, ...sources],
    permissions: own.permissions,
    logger: createLogger(logging, "codecall"),
    auditListeners: new Set(onAudit && [onAudit]),
    onActivity,
  });
  try {
    await engine.start();
  } catch (error) {
    await engine.close();
    throw error;
  }
  return serveInProcess(engine);
}
