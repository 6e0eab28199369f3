import { createDirect } from "./direct.js";
import { createFetchHandler, createHandler } from "./handlers.js";

/** The ways to start a server that opens no port of its own. */
export const FrontMcpInstance = {
  /** Starts a server in this process. Its calls count as a client's. */
  createDirect,
  /**
   * Starts a server, and gives the handler that mounts it in Express or any other Node server.
   *
   * @example
   * app.all("/mcp", await FrontMcpInstance.createHandler(Server));
   */
  createHandler,
  /**
   * Starts a server, and gives the handler that mounts it in Hono or any other server of web requests.
   *
   * @example
   * const mcp = await FrontMcpInstance.createFetchHandler(Server);
   * app.all("/mcp", (c) => mcp(c.req.raw));
   */
  createFetchHandler,
};
