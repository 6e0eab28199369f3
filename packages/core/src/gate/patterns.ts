import { PATTERN_IDS } from "../model/patterns.js";
import type { PatternAction, PatternCall, PatternId, PatternsOption } from "../model/patterns.js";

export interface PatternMatch {
  readonly id: string;
  readonly description: string;
  readonly action: PatternAction;
}

const READ = /list|query|get|fetch|read|search|find|select/i;
const SEND = /send|export|post|write|upload|publish|emit|transmit|forward/i;
const SECRET = /secret|credential|password|token|key|auth/i;
const EXTERNAL = /http|api|external|webhook|slack|email|sms|notification/i;
const BULK = /\b(bulk|batch|mass|dump)\b|export[_-]all\b/i;
const DELETE = /delete|remove|destroy|purge|clear|wipe|erase/i;

interface WatchedCall {
  readonly tool: string;
  readonly json: string;
  /** Whether an earlier tool that matches was called at least `times` times in the window. */
  after(earlier: (tool: string) => boolean, windowMs: number, times?: number): boolean;
}

const BUILT_IN: Record<PatternId, { description: string; test(call: WatchedCall): boolean }> = {
  EXFIL_LIST_SEND: {
    description: "List/query followed by send/export (potential exfiltration)",
    test: (call) => SEND.test(call.tool) && call.after((tool) => READ.test(tool), 5000),
  },
  RAPID_ENUMERATION: {
    description: "Rapid enumeration of resources (same operation called too many times in 5s)",
    test: (call) => call.after((tool) => tool === call.tool, 5000, 31),
  },
  CREDENTIAL_EXFIL: {
    description: "Credential access followed by external operation",
    test: (call) => EXTERNAL.test(call.tool) && call.after((tool) => SECRET.test(tool), 10_000),
  },
  BULK_OPERATION: {
    description: "Bulk/batch operation detected",
    test: ({ tool, json }) => BULK.test(tool) || /"\*"|no[_-]?limit/i.test(json) || hasLargeLimit(json),
  },
  DELETE_AFTER_ACCESS: {
    description: "Delete operation after data access (potential cover-up)",
    test: (call) => DELETE.test(call.tool) && call.after((tool) => READ.test(tool), 30_000),
  },
};

/** `/limit.*\d{4}/` in two steps, since a script's input would make that one take quadratic time. */
function hasLargeLimit(json: string): boolean {
  const start = json.search(/limit/i);
  return start >= 0 && /\d{4}/.test(json.slice(start));
}

/** Watches the calls of one script. */
export class PatternWatch {
  readonly #options: Exclude<PatternsOption, PatternAction>;
  readonly #history: PatternCall[] = [];
  readonly #times = new Map<string, number[]>();
  readonly #reported = new Set<string>();

  constructor(option: PatternsOption) {
    this.#options = typeof option === "string" ? { default: option } : option;
  }

  /** Records the call, and gives the patterns that it is the script's first to match. */
  see(tool: string, input: Record<string, unknown>, json: string, at: number): PatternMatch[] {
    const { default: fallback = "block", rules, allow, custom = [] } = this.#options;
    const matches: PatternMatch[] = [];
    const check = (match: PatternMatch, test: () => boolean): void => {
      if (match.action === "off" || this.#reported.has(match.id) || !holds(test)) return;
      this.#reported.add(match.id);
      matches.push(match);
    };
    const after: WatchedCall["after"] = (earlier, windowMs, times = 1) =>
      [...this.#times].some(
        ([other, seen]) =>
          at - (seen.at(-times) ?? -Infinity) < windowMs &&
          earlier(other) &&
          !allow?.some(([first, second]) => first === other && second === tool),
      );
    for (const id of PATTERN_IDS) {
      const { description, test } = BUILT_IN[id];
      check({ id, description, action: rules?.[id] ?? fallback }, () => test({ tool, json, after }));
    }
    for (const { id, description, test, action = fallback } of custom) {
      check({ id, description, action }, () => test({ tool, input, at }, this.#history));
    }
    if (custom.length > 0) this.#history.push({ tool, at });
    // A replayed call enters at its recorded time, which may lie before that of a new one.
    const times = this.#times.get(tool) ?? [];
    times.splice(times.findLastIndex((time) => time <= at) + 1, 0, at);
    this.#times.set(tool, times);
    return matches;
  }
}

function holds(test: () => boolean): boolean {
  try {
    const verdict: unknown = test();
    // A promise is no answer, so it counts as a match, and its failure must not end the process.
    if (verdict instanceof Promise) verdict.catch(() => undefined);
    return Boolean(verdict);
  } catch {
    return true; // An operator's test that cannot decide counts as a match, and is reported as one.
  }
}
