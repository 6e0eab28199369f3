// Loaded only for an API that uses OAuth, since it brings the MCP SDK's client with it.
export { authorizedFetch } from "../shared/oauth/authorized-fetch.js";
export { logInAt, logOutAt } from "../shared/oauth/log-in.js";
export { ServerLogin } from "../shared/oauth/server-login.js";
