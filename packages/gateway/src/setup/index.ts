// What `codecall init`, `add` and `remove` need. No running gateway loads this: it never writes a config.
export { shellWord } from "../config/approvals.js";
export { configFileOf, defaultConfigFile, machineOf } from "../config/config.js";
export { spell } from "../config/document.js";
export { addServer, removeServers, type Edited } from "./add.js";
export { applyPlan } from "./apply.js";
export { CLIENTS } from "./clients.js";
export { keepWhatWouldSuffer } from "./conflicts.js";
export type { Move } from "./gateway-entry.js";
export { importedNames, planImport, type Plan } from "./plan.js";
export { survey, type FoundServer, type Place } from "./survey.js";
export { undoInit, type Reversal } from "./undo.js";
