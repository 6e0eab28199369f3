// What the command needs. Users cannot import it.
export { openInBrowser } from "./browser.js";
export { linksOf, type Links } from "./links.js";
export { startConsole, type RunningConsole } from "./server.js";
