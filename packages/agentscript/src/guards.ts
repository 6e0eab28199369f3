import type { Dialect } from "./contract.js";
import { BLOCKED_KEYS, OBJECT_METHODS } from "./names.js";

/** The most times that one `agentscript` loop may run its body, counted from each time the loop is entered. */
export const MAX_LOOP_ITERATIONS = 10_000;

export const NO_MODULES_HINT =
  "Scripts cannot load modules. Remove it: callTool and the standard built-ins are globals, and files and the network are reached through tools.";

/** The globals that compiled code calls. */
export const GUARD = {
  key: "__safe_key",
  loopLimit: "__safe_loopLimit",
  object: "__safe_Object",
  part: "__safe_part",
  joined: "__safe_joined",
  require: "__safe_require",
  thrown: "__safe_thrown",
} as const;

// Text rather than a function's `toString()`, which a bundler or a coverage tool would rewrite. A script can replace
// methods of the built-ins, so a guard's decision rests only on operators and on what it captured at set-up.
const SHARED = String.raw`
  const { Error, ReferenceError } = globalThis;
  const matches = Function.prototype.call.bind(RegExp.prototype.exec, /^__REF_[0-9a-fA-F-]{36}__/);
  const refuseHandle = (value) => {
    if (typeof value === "string" && matches(value) !== null) {
      throw new Error("Cannot concatenate reference IDs. Pass the reference to callTool unchanged, or enable sidecar.allowComposites.");
    }
    return value;
  };
  const guards = {
    // The length comes first because matching flattens a string, which would make a loop of += quadratic.
    ${GUARD.part}: (value) => (typeof value === "string" && value.length === 44 ? refuseHandle(value) : value),
    ${GUARD.joined}: refuseHandle,
  };`;

const BY_DIALECT: Record<Dialect, string> = {
  javascript: `
    guards.${GUARD.thrown} = (value) => (onThrow?.(value), value);
    guards.${GUARD.require} = () => {
      throw new ReferenceError(${JSON.stringify(`require is not defined. ${NO_MODULES_HINT}`)});
    };`,
  agentscript: `
    const blocked = Object.create(null);
    for (const key of ${JSON.stringify(BLOCKED_KEYS)}) blocked[key] = true;
    guards.${GUARD.key} = (value) => {
      if (typeof value === "number" || typeof value === "symbol") return value;
      // Converted once, so that an object cannot give one key to the check and another to the access.
      const key = \`\${value}\`;
      if (blocked[key]) {
        stop("Security violation: computed access to '" + key + "' is blocked. This property can be used for sandbox escape attacks.");
      }
      return key;
    };
    guards.${GUARD.loopLimit} = () =>
      stop("Maximum iteration limit exceeded (${MAX_LOOP_ITERATIONS}). This limit prevents infinite loops.");
    const whole = Object;
    const narrowed = function Object(value) { return whole(value); };
    narrowed.prototype = whole.prototype;
    for (const name of ${JSON.stringify(OBJECT_METHODS)}) {
      whole.defineProperty(narrowed, name, { value: whole[name] });
    }
    guards.${GUARD.object} = narrowed;`,
};

/**
 * The source of a function `(dialect, stop, onThrow)`, which runs inside the realm and so is self-contained. It returns
 * the globals that compiled code calls, the narrowed `Object` of `agentscript` among them. Each name begins with
 * `__safe_`, so it replaces no built-in. `stop(message)` ends the script with a runtime error that cannot be caught.
 * `onThrow(value)` is called from a `throw` whose value may have no stack.
 */
export const GUARDS_SOURCE: string = `(function (dialect, stop, onThrow) {
  "use strict";${SHARED}
  if (dialect === "agentscript") {${BY_DIALECT.agentscript}
  } else {${BY_DIALECT.javascript}
  }
  return guards;
})`;
