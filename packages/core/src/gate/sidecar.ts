import { replaceDeep, type JsonObject } from "../data/json.js";
import { randomHex, utf8Length } from "../data/text.js";
import { StopError } from "../model/errors.js";
import { messages } from "../model/messages.js";
import type { SidecarSettings } from "../model/settings.js";

const HANDLE = /__REF_[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}__/g;
const MAX_REFERENCES = 500;

/** Keeps one script's large strings outside its realm. The script holds handles, which expand in a call's input. */
export class Sidecar {
  readonly #texts = new Map<string, { text: string; bytes: number }>();
  #bytes = 0;

  constructor(private readonly options: SidecarSettings) {}

  /** Keeps a literal from the script's text. */
  keep(handle: string, text: string): void {
    const bytes = utf8Length(text);
    const refusal = this.#refusal(bytes);
    if (refusal) throw new StopError("SIDECAR", refusal);
    this.#texts.set(handle, { text, bytes });
    this.#bytes += bytes;
  }

  /** The JSON that a script gets for a tool's value: a handle, if the value is a large string and there is room. */
  lift(json: string): string {
    if (json[0] !== '"') return json;
    const text: string = JSON.parse(json);
    const bytes = utf8Length(text);
    if (bytes < this.options.extractionThreshold || this.#refusal(bytes)) return json;
    const handle = `__REF_${[8, 4, 4, 4, 12].map(randomHex).join("-")}__`;
    this.keep(handle, text);
    return `"${handle}"`;
  }

  readonly expand = (input: JsonObject): JsonObject => {
    let resolvedBytes = 0;
    const expandText = (value: string): string =>
      value.replace(HANDLE, (handle) => {
        const kept = this.#texts.get(handle);
        if (!kept) throw new StopError("SIDECAR", messages.unknownReference(handle));
        if (handle !== value && !this.options.allowComposites) throw new StopError("SIDECAR", messages.joinedReference);
        resolvedBytes += kept.bytes;
        if (resolvedBytes > this.options.maxResolvedSize) throw new StopError("SIDECAR", messages.resolvedTooLarge);
        return kept.text;
      });
    return replaceDeep(input, (value) => (typeof value === "string" ? expandText(value) : undefined)) as JsonObject;
  };

  #refusal(bytes: number): string | undefined {
    const { maxReferenceSize, maxTotalSize } = this.options;
    if (bytes > maxReferenceSize) return messages.referenceTooLarge(bytes, maxReferenceSize);
    if (this.#bytes + bytes > maxTotalSize) return messages.sidecarFull(this.#bytes + bytes, maxTotalSize);
    return this.#texts.size < MAX_REFERENCES ? undefined : messages.tooManyReferences(MAX_REFERENCES);
  }
}
