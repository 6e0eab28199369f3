// Serves a script's `callTool`: from the realm's request, through the gate, to the text that the realm reads.
import { isRecord, tryParse, type JsonObject } from "../data/json.js";
import { clip } from "../data/text.js";
import type { BudgetMeter } from "../gate/budget-meter.js";
import type { CallReply } from "../gate/call.js";
import type { Gate } from "../gate/gate.js";
import type { Sidecar } from "../gate/sidecar.js";
import type { FailureReply } from "../guest/tools.js";
import { unreadableRequest } from "../model/errors.js";
import { toolErrorOf, type ToolError } from "../model/failure.js";
import type { Profile } from "../model/profile.js";
import type { Access } from "../policy/access.js";
import type { OwnOperations } from "./api.js";
import { Observations } from "./observations.js";

export const MAX_NAME_LENGTH = 1000;

interface Parts {
  readonly gate: Gate;
  readonly meter: BudgetMeter;
  readonly access: Access;
  readonly profile: Profile;
  readonly sidecar: Sidecar | undefined;
  readonly beforeCall: OwnOperations["beforeCall"] | undefined;
}

export class ToolRequests {
  readonly failures: ToolError[] = [];
  readonly observations = new Observations();
  /** The line of the call that is being admitted. */
  line: number | undefined;

  constructor(private readonly parts: Parts) {}

  /** Admits the call before it returns, so that a limit ends the script ahead of its next request. */
  call(line: number | undefined, request: string, raw: boolean): Promise<string> {
    const { gate, sidecar, beforeCall } = this.parts;
    const cut = request.indexOf("\n");
    const json = request.slice(cut + 1);
    const [spelling, input] = [tryParse(request.slice(0, cut)), tryParse(json)];
    if (typeof spelling !== "string" || !isRecord(input)) throw unreadableRequest();
    const name = clip(spelling, MAX_NAME_LENGTH);
    beforeCall?.(name, input);
    this.line = line;
    const replying = gate.call(name, input, json, { expand: sidecar?.expand });
    this.line = undefined;
    return replying.then((reply) => this.#textOf(reply, { name, input, json, raw }));
  }

  #textOf(
    reply: CallReply,
    { name, input, json, raw }: { name: string; input: JsonObject; json: string; raw: boolean },
  ): string {
    const { meter, profile, sidecar } = this.parts;
    const { features, language } = profile;
    if (!reply.ok) {
      const error = toolErrorOf(reply.failure, name, features.toolErrors);
      return `!${JSON.stringify({ failure: this.failures.push(error) - 1, error } satisfies FailureReply)}`;
    }
    if (reply.unreadable) return "?";
    const { tool, result } = reply;
    const text = raw ? result.raw : result.json(language.dialect);
    this.observations.pages.read(tool, json);
    if (raw) meter.checkResult(text);
    else if (language.dialect === "javascript") this.observations.value(name, tool, result, this.parts.access);
    if (features.diagnostics) this.observations.input(name, tool, input);
    if (features.diagnostics) this.observations.result(name, text);
    return sidecar?.lift(text) ?? text;
  }
}
