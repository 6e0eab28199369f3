// What the playground needs in order to explain a decision. Users cannot import it.
export { toolOf } from "./host-tools/host-tool.js";
export { HostedEngine } from "./hosted-engine.js";
export { hiddenFor, isMetaTool } from "./policy/visibility.js";
