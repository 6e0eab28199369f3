import { hostname, userInfo } from "node:os";
import type { CodeCallPluginOptionsInput } from "codecall";
import { sqliteStore, type SqliteStore } from "codecall/stores";
import { asksInConsole } from "./config/approvals.js";
import type { GatewayConfig } from "./config/config.js";
import { runsFileOf } from "./runs-file.js";
import { messageOf } from "./values.js";

/** Where a gateway keeps its runs and their history. */
export class Storage {
  /** What the plugin is given in place of the config's own. */
  readonly options: Pick<CodeCallPluginOptionsInput, "runs" | "history">;
  /** Where each is, as a phrase for the operator. */
  readonly places: { readonly runs: string; readonly history: string };
  /** Set when the SQLite file is wanted and cannot be used. */
  readonly warning: string | undefined;
  readonly #sqlite: SqliteStore | undefined;

  /** Throws a `ConfigError` if questions are to wait for the console, and cannot. */
  constructor({ codecall, dataDir, redis, activityMaxBytes, errorAt }: GatewayConfig) {
    const file = runsFileOf(dataDir);
    const keepsRuns = Boolean(codecall.runs ?? codecall.vm?.preset === "full");
    const runsInFile = keepsRuns && !redis;
    // An operator who has switched the activity record off wants no scripts and arguments kept for long.
    const history = codecall.history ?? (activityMaxBytes > 0 && {});
    try {
      this.#sqlite = runsInFile || history ? sqliteStore(file) : undefined;
    } catch (error) {
      const why = messageOf(error).replace(/\.$/, "");
      if (runsInFile && asksInConsole(codecall))
        throw errorAt(["codecall", "approvals", "via"], `the console needs runs in SQLite, or else "redis". ${why}`);
      const loss = runsInFile
        ? "Runs are kept in memory, so a write can be repeated after a restart, and there"
        : "There";
      this.warning = `${why}. ${loss} is no history`;
    }
    const store = this.#sqlite;
    const given = typeof codecall.runs === "object" ? codecall.runs : {};
    this.options = {
      runs: keepsRuns && { localOwner: machineUser(), ...given, store: runsInFile ? store : undefined },
      history: history && store ? { ...history, store } : false,
    };
    this.places = {
      runs: !keepsRuns ? "not kept" : redis ? "Redis" : store ? file : "memory",
      history: history && store ? file : "not kept",
    };
  }

  close(): void {
    this.#sqlite?.close();
  }
}

/** Several machines may share one Redis. */
function machineUser(): string {
  return `${process.getuid?.() ?? userInfo().username}@${hostname()}`;
}
