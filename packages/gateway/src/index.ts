export { withCodeCall, type CodeCallServer } from "./wrap/with-code-call.js";
