import { existsSync } from "node:fs";
import { dirname } from "node:path";
import { ConfigError, defaultConfigFile, loadConfig, openHistory, runsFileOf } from "#gateway";
import type { HistoryReader, RunDetails, RunStatus, RunSummary } from "#gateway";
import type { CommonFlags } from "./flags.js";
import { printAs, type Format } from "./output.js";
import { describeRun, droppedReadsOf } from "./runs-story.js";
import { tabulateRuns } from "./runs-table.js";
import { fitToWidth, nameOf } from "./terminal-text.js";

type Flags = CommonFlags & { readonly output: Format };

export interface ListFlags extends Flags {
  readonly since?: number;
  readonly until?: number;
  readonly status?: RunStatus[];
  readonly tool?: string;
  readonly limit: number;
}

const MAX_CANDIDATES = 5;

export async function listRunsCommand(flags: ListFlags): Promise<void> {
  const { since, until, status: statuses, tool, limit, output } = flags;
  if (since !== undefined && until !== undefined && since > until)
    throw new ConfigError("--since is later than --until. For the runs between two times, give --since the earlier");
  const filter = { since, until, statuses, tool };
  const dataDir = dataDirOf(flags);
  // One more than is shown tells whether the limit cut the list.
  const found = await withHistory(dataDir, (history) => history.listRuns({ ...filter, limit: limit + 1 }));
  const runs = found?.slice(0, limit) ?? [];

  await printAs(output, runs.map(withIsoTimes), () => {
    if (runs.length > 0) return fitToWidth(tabulateRuns(runs), process.stdout.columns);
    const filtered = found && Object.values(filter).some((value) => value !== undefined);
    return filtered ? "No run matches." : `There are no runs yet in ${runsFileOf(dataDir)}`;
  });
  if (found && found.length > limit) {
    const notice = `There are more runs than the newest ${limit}. Raise --limit, or narrow the list.\n`;
    if (output === "text") process.stdout.write(`\n${notice}`);
    else process.stderr.write(notice);
  }
}

export async function showRunCommand(id: string, flags: Flags): Promise<void> {
  const dataDir = dataDirOf(flags);
  const run = await withHistory(dataDir, (history) => findRun(history, id));
  if (!run)
    throw new ConfigError(
      `There is no run ${nameOf(id)} in ${runsFileOf(dataDir)}. "codecall runs list" shows those kept`,
    );
  const { steps, ...summary } = run;
  const data = {
    ...withIsoTimes(summary),
    droppedReads: droppedReadsOf(run),
    steps: steps.map((step) => ({ ...step, at: new Date(step.at).toISOString() })),
  };
  await printAs(flags.output, data, () => fitToWidth(describeRun(run), process.stdout.columns));
}

function dataDirOf({ config }: CommonFlags): string {
  const usual = defaultConfigFile();
  return config === undefined && !existsSync(usual) ? dirname(usual) : loadConfig(config).dataDir;
}

async function withHistory<Value>(
  dataDir: string,
  read: (history: HistoryReader) => Promise<Value>,
): Promise<Value | undefined> {
  const history = openHistory(dataDir);
  try {
    return history && (await read(history));
  } finally {
    history?.close();
  }
}

async function findRun(history: HistoryReader, given: string): Promise<RunDetails | undefined> {
  const prefix = given.startsWith("run_") ? given : `run_${given}`;
  const exact = (await history.getRun(given)) ?? (await history.getRun(prefix));
  if (exact || prefix === "run_") return exact;
  const ids = (await history.listRuns({ idPrefix: prefix, limit: Infinity })).map(({ id }) => id);
  if (ids.length <= 1) return ids[0] === undefined ? undefined : history.getRun(ids[0]);
  const newest = ids.slice(0, MAX_CANDIDATES).map((id) => `\n  ${nameOf(id)}`);
  throw new ConfigError(
    `${ids.length} runs start with ${nameOf(prefix)}. Give more of the id, as in:${newest.join("")}`,
  );
}

function withIsoTimes(run: RunSummary): object {
  return { ...run, startedAt: new Date(run.startedAt).toISOString(), updatedAt: new Date(run.updatedAt).toISOString() };
}
