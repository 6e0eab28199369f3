// Loaded only for an API that uses OAuth, since it brings the MCP SDK's client with it.
export { authorizedFetch } from "../upstream/oauth/authorized-fetch.js";
export { logInAt, logOutAt } from "../upstream/oauth/log-in.js";
export { ServerLogin } from "../upstream/oauth/server-login.js";
