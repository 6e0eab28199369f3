// What the command needs. Users cannot import it.
export type { HistoryStep, RunHistory, RunStatus, RunSummary } from "codecall/stores";
export type { OpenQuestion, QuestionSummary, Verdict } from "codecall/stores";
export { listScripts, type ScriptListing } from "./code/stored-scripts.js";
export { defaultConfigFile, loadConfig, type GatewayConfig } from "./config/config.js";
export { ConfigError, JsonDocument, readBytes } from "./config/document.js";
export { parseListen } from "./config/listen.js";
export type { GatewayOptions } from "./gateway.js";
export { findApiKey } from "./http/api-key.js";
export type { RestReply } from "./http/responses.js";
export { EXEC_PATH, SCRIPTS_PATH, execute } from "./http/rest.js";
export { findRunning } from "./http/running.js";
export { openFileInbox, openInbox, type OpenInbox } from "./inbox.js";
export { checkUp, declareTools, type Checkup } from "./inspect.js";
export type { ToolRule } from "./rules.js";
export { openHistory, runsFileOf, type HistoryReader } from "./runs-file.js";
export { openGateway, serveHttp, serveStdio } from "./serve.js";
export { decodeText } from "./text.js";
export { isRecord, systemCodeOf } from "./values.js";
