// Wire strings that users' programs and tests compare. Their wording is fixed, oddities included.

export const SCRIPT_ERROR_NAME = "DoubleVMExecutionError";

export const messages = {
  accessDenied: (tool: string): string => `Access denied for tool "${tool}"`,
  selfReference: (tool: string): string =>
    `Self-reference attack: Attempted to call CodeCall tool "${tool}" from within AgentScript`,
  toolFailed: (tool: string): string => `Tool "${tool}" execution failed`,
  callCancelled: (tool: string): string => `The call to "${tool}" was cancelled`,
  invalidInput: (tool: string, why: string): string => `Invalid input for "${tool}": ${why}`,
  toolNotFound: (tool: string): string => `Tool "${tool}" was not found`,
  toolTimedOut: (tool: string): string => `Tool "${tool}" execution timed out`,
  notAvailable: (tool: string, search: string): string =>
    `Tool "${tool}" is not available. Use ${search} to discover available tools.`,
  notInvokable: (tool: string, invoke: string): string =>
    `Tool "${tool}" cannot be invoked directly. CodeCall tools are internal and not accessible via ${invoke}.`,
  duplicateNames: (names: readonly string[]): string => `Duplicate tool names are not allowed: ${names.join(", ")}`,

  paused: "The client will ask the user no more in this request. Send `resume` with this runId to go on.",
  awaitingPerson: (summary: string, where: string, next: string): string =>
    `The run waits for a person to approve: ${summary}. Those calls have not been made. ${where} Only they may answer. Then ${next}.`,
  awaitingTicket: (tool: string, input: object): string =>
    `Some calls need the user's approval, and have not been made. Do not ask in words. Call ${tool} now, with exactly: ${JSON.stringify(input)}`,
  running:
    "The script is still going. Send `resume` with this runId to wait for it, and add `cancel: true` to stop it.",
  timedOut: (ms: number): string => `Script execution timed out after ${ms}ms`,
  scriptTooLarge: (length: number, max: number): string =>
    `Script length (${length} characters) exceeds maximum allowed length (${max} characters). ` +
    "Enable sidecar to handle large data, or reduce script size.",
  tooManyCalls: (max: number): string =>
    `Maximum tool call limit exceeded (${max}). This limit prevents runaway script execution.`,
  tooManyOperations: (max: number): string =>
    `Maximum global function call limit exceeded (${max}). Log less, and keep what getTool() returns.`,
  tooFast: (max: number): string => `Operation rate limit exceeded (${max} operations/second)`,
  requestTooLarge: (max: number): string => `Tool request exceeds maximum size (${max} bytes)`,
  responseTooLarge: (max: number): string => `Tool response exceeds maximum size (${max} bytes)`,
  tooMuchWaiting: (max: number): string =>
    `Waiting tool requests exceed maximum size (${max} characters together). Await some before you start more.`,
  requestTooDeep: (max: number): string => `Tool request exceeds maximum depth (${max} levels)`,
  responseTooDeep: (max: number): string => `Tool response exceeds maximum depth (${max} levels)`,
  suspicious: (description: string, id: string): string => `Suspicious pattern detected: ${description} [${id}]`,
  outOfMemory: (mb: number): string => `Memory limit exceeded: the script used more than ${mb} MB`,

  valueTooLarge: (max: number): string =>
    `Return value serialization would exceed memory limit: its JSON is over ${max} bytes. Return only the answer.`,
  valueTooDeep: (max: number): string =>
    `Tool handler return value exceeds maximum depth (${max}). Return flatter data.`,
  valueTooWide: (max: number): string => `Tool handler return value exceeds maximum properties (${max}).`,
  valueIsFunction: "Tool handler returned a function. Return data instead.",

  referenceTooLarge: (size: number, max: number): string => `Reference size ${size} bytes exceeds maximum ${max} bytes`,
  sidecarFull: (size: number, max: number): string => `Total sidecar size would exceed maximum: ${size} > ${max}`,
  tooManyReferences: (max: number): string => `Maximum reference count exceeded (${max})`,
  unknownReference: (id: string): string => `Unknown reference: ${id}`,
  joinedReference: "Cannot concatenate reference IDs. Pass each one whole, or set sidecar.allowComposites.",
  resolvedTooLarge: "Arguments would exceed maximum resolved size when references are expanded. Pass less in one call.",
} as const;
