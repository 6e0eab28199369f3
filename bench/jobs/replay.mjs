// Sends a recording's calls again, to the real servers and the current build, and says what no longer holds.
import { openConversation } from "./conversation.mjs";
import { jobNamed } from "./jobs/index.mjs";
import { callText, evidenceFor, idsIn, isWork } from "./recording.mjs";
import { SERVER_NAMES } from "./servers.mjs";
import { same } from "./values.mjs";

/** The job's own servers, and any other that the model named. */
function serversNeeded(job, recording) {
  const calls = recording.turns.flat().map(callText).join();
  return SERVER_NAMES.filter((name) => job.servers.includes(name) || new RegExp(`${name}(\\.\\w|__|\\[)`).test(calls));
}

function withNewIds(text, renamed) {
  for (const { kind, value, now } of renamed) {
    text =
      kind === "commit"
        ? text.replace(/\b[0-9a-f]{7,40}\b/g, (hash) => (value.startsWith(hash) ? now.slice(0, hash.length) : hash))
        : text.replaceAll(value, now);
  }
  return text;
}

function lostEvidence(before, now) {
  const lost = (field) => before[field].filter((part) => !now[field].includes(part));
  const [fromLast, fromAny] = [lost("partsInLastResult"), lost("partsInAnyResult")];
  return [
    before.wholeInLastResult && !now.wholeInLastResult && "The last result is no longer the answer",
    fromLast.length > 0 && `The last result no longer holds ${JSON.stringify(fromLast)}`,
    fromAny.length > 0 && `No result holds ${JSON.stringify(fromAny)} any more`,
  ].filter(Boolean);
}

/** With `fewServers` it starts sooner, but its listing and searches are not those that the model saw. */
export async function replay(recording, { fewServers = false } = {}) {
  const { mode, answer } = recording;
  const job = jobNamed(recording.job);
  const conversation = await openConversation(job, mode, fewServers ? serversNeeded(job, recording) : SERVER_NAMES);
  const { tokens, hide, reveal } = conversation;
  const [mismatches, exchanges, renamed] = [[], [], []];
  try {
    if (hide(conversation.task) !== recording.task) mismatches.push("The task is not the one that was recorded");
    const listingTokens = tokens(conversation.listing);
    let context = listingTokens + tokens(conversation.task);
    let contextTokens = context;
    for (const [at, turn] of recording.turns.entries()) {
      for (const recorded of turn) {
        const args = JSON.parse(withNewIds(reveal(JSON.stringify(recorded.args)), renamed));
        const call = { tool: recorded.tool, args };
        const { status, text } = await conversation.call(call);
        exchanges.push({ ...call, status, text });
        context += tokens(callText(call)) + tokens(text);
        const where = `Turn ${at + 1}, ${call.tool}`;
        if (status !== recorded.status) {
          mismatches.push(`${where}: ${status}, but recorded as ${recorded.status}: ${hide(text).slice(0, 400)}`);
        }
        for (const id of recorded.ids ?? []) {
          const now = idsIn(text, id.kind)[id.index];
          if (now) renamed.push({ ...id, now });
          else mismatches.push(`${where}: the reply has nothing in place of ${id.value}`);
        }
      }
      contextTokens += context;
    }

    let right = false;
    if (!recording.verdict.unanswered) {
      const verdict = conversation.judge(answer);
      right = verdict.right;
      if (!same(verdict, recording.verdict)) {
        mismatches.push(`The verdict is ${JSON.stringify(verdict)}, not ${JSON.stringify(recording.verdict)}`);
      }
      mismatches.push(...lostEvidence(recording.evidence, evidenceFor(answer, mode, exchanges)));
    }
    const work = exchanges.filter((exchange) => isWork(mode, exchange));
    const firstTry = right && !recording.corrected && work.every(({ status }) => status === "ok");
    return {
      mismatches,
      right,
      firstTry,
      oneCall: firstTry && work.length === 1,
      // The answer takes a turn too.
      turns: recording.turns.length + 1,
      listingTokens,
      newTokens: context + tokens(JSON.stringify(answer ?? null)),
      contextTokens,
    };
  } finally {
    await conversation.close();
  }
}
