// One round: a request, the faults that strike it, and what a model would send next.
import { setTimeout as sleep } from "node:timers/promises";
import { randomFor } from "./random.mjs";
import { planRound } from "./scripts.mjs";

// First requests take these in turn. The lengths are prime, so that each meets each kind of round.
const FAULTS = [
  ..."kill,cancel,none,disconnect,client timeout,kill,cancel".split(","),
  ..."none,close input,close output,kill,cancel,terminate".split(","),
];
const [DURING, AFTER, ANY] = ["during a write", "after a write", "at any time"];
const MOMENTS = [DURING, AFTER, DURING, ANY, DURING, AFTER, AFTER];
const FAULTY_REQUESTS = 4;
const MAX_REQUESTS = 8;
const MAX_POLLS = 40;
/** Longer than any script takes, with the wait for a dead gateway's claim. */
const PATIENCE_MS = 45_000;

export class Round {
  events = [];
  /** What went wrong that the ledger cannot show. */
  problems = [];
  /** Set by a reply that says `ok` and names no caught failure. */
  complete = false;
  #startedAt = performance.now();
  #random;
  #count;

  constructor(number, seed, count) {
    this.#random = randomFor(seed, "faults", number);
    this.#count = count;
    this.plan = planRound(number, randomFor(seed, "plan", number));
  }

  note(text) {
    this.events.push(`${String(Math.round(performance.now() - this.#startedAt)).padStart(6)} ms  ${text}`);
  }

  noteFault(fault, detail = "") {
    this.#count("faults", fault);
    this.note(`fault: ${fault} ${detail}`);
  }

  /** `lane.gateway(place)` gives a gateway that is running, in one of `lane.places` places. */
  async play(lane) {
    const { plan } = this;
    const random = this.#random;
    let runId, previous, answer;
    for (let index = 0; index < MAX_REQUESTS || (answer.name === "running" && index < MAX_POLLS); index++) {
      const place = random.between(0, lane.places - 1);
      const gateway = await lane.gateway(place);
      if (previous?.usable && previous !== gateway) this.noteFault("other gateway");
      const repeatsScript = plan.tool === "codecall_execute" && random.chance(0.5);
      const args = runId ? { ...(repeatsScript && plan.args), resume: runId } : plan.args;
      const turn = index === 0 ? plan.number : random.between(0, 999);
      const faulty = index === 0 || (index < FAULTY_REQUESTS && random.chance(0.35));
      const [fault, moment] = [faulty ? FAULTS[turn % FAULTS.length] : "none", MOMENTS[turn % MOMENTS.length]];
      this.note(`to gateway ${place}: ${Object.keys(args).join(", ")} ${runId ?? ""}`);
      const { reply, disarm } = await this.#send(gateway, args, fault, moment);
      this.note(`reply: ${JSON.stringify(reply?.result?.structuredContent ?? reply?.result ?? reply?.error)}`);
      answer = readReply(plan.tool, reply);
      this.#count("replies", answer.name);
      // A run in the background outlasts its request, and so does the fault that waits for it.
      if (answer.name === "running") await sleep(random.between(0, 500));
      await disarm();
      if (answer.isLast) break;
      runId = answer.runId ?? runId;
      previous = gateway;
    }
    this.complete = answer.name === "ok";
    this.#count("endings", answer.isLast ? answer.name : `gave up after ${answer.name}`);
    this.#count("rounds", plan.kind);
  }

  async #send(gateway, args, fault, moment) {
    const random = this.#random;
    const controller = new AbortController();
    const stallMs = random.pick([0, random.between(300, 1200)]);
    const [soonMs, anyMs, timeoutMs] = [random.between(0, 6), random.between(0, 150), random.between(50, 500)];
    const actions = {
      kill: () => gateway.signal("SIGKILL"),
      terminate: () => gateway.signal("SIGTERM"),
      cancel: () => controller.abort(),
      disconnect: () => gateway.disconnect(stallMs),
      "close input": () => gateway.closeInput(),
      "close output": () => gateway.closeOutput(),
    };
    let writesLeft = random.between(1, this.plan.ids.length);
    let timer, struck;
    const strike = () => {
      this.noteFault(fault === "kill" ? `kill ${moment}` : fault, fault === "kill" ? "" : moment);
      return (struck = actions[fault]());
    };
    if (fault === "client timeout") this.onWrite = () => --writesLeft === 0 && sleep(timeoutMs);
    else if (fault === "none") this.onWrite = undefined;
    else if (moment === DURING) this.onWrite = () => --writesLeft === 0 && strike();
    else if (moment === ANY) timer = setTimeout(strike, anyMs);
    else this.onWriteAnswered = () => --writesLeft === 0 && (timer = setTimeout(strike, soonMs));

    const timeout = fault === "client timeout" ? timeoutMs : PATIENCE_MS;
    const { reply, crossed, error } = await gateway.call(this.plan.tool, args, { signal: controller.signal, timeout });
    if (error && fault === "client timeout") this.noteFault(fault);
    else if (error && gateway.usable && !controller.signal.aborted) this.problems.push(`No reply: ${error.message}`);
    if (crossed) this.noteFault("reply crossed a cancellation");
    const disarm = async () => {
      clearTimeout(timer);
      this.onWrite = this.onWriteAnswered = undefined;
      await struck;
    };
    return { reply, disarm };
  }
}

/** What a model makes of a reply. `isLast` is set when it sends nothing more. */
function readReply(tool, reply) {
  if (!reply) return { name: "lost" };
  if (reply.error) return { name: "protocol error" };
  const text = JSON.stringify(reply.result.content);
  if (tool === "codecall_invoke") {
    if (!reply.result.isError) return { name: "ok", isLast: true };
    // A lone call has no run to resume, and sending it again after one of these would repeat it by design.
    if (text.includes("An earlier request")) return { name: "RUN_INTERRUPTED", isLast: true };
    return { name: "invoke failed", isLast: !text.includes("declined") };
  }
  const { status, ok, result, value, error, runId } = reply.result.structuredContent ?? {};
  if (ok || status === "ok")
    return { name: (result ?? value).caught.length > 0 ? "ok with caught failures" : "ok", isLast: true };
  if (status === "running") return { name: "running", runId };
  if (error?.code === "RUN_DIVERGED") return { name: error.code, isLast: true };
  if (error?.code === "WRITE_UNKNOWN" || /Caught: (WRITE_UNKNOWN,?)+$|Call failed.*WRITE_UNKNOWN/.test(error?.message))
    return { name: "WRITE_UNKNOWN", isLast: true };
  if (/^(RUN_|SANDBOX_|CANCELLED)/.test(error?.code)) return { name: error.code, runId };
  // `code_execution` keeps no run whose failure it has reported, so the same code would start afresh.
  if (tool === "code_execution" && !runId && /Caught: |Call failed/.test(text))
    return { name: "code_execution failed", isLast: true };
  return { name: status ?? error?.code ?? "unreadable", runId };
}
