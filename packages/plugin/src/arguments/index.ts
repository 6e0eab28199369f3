export { withoutBlanks } from "./blanks.js";
export { checkArguments } from "./check.js";
export { explainIssues } from "./issues.js";
export { parseJsonStrings } from "./json-strings.js";
