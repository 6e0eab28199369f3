import { TraceMap, eachMapping, originalPositionFor } from "@jridgewell/trace-mapping";
import type { Place } from "../problem.ts";
import type { CompiledApp } from "./contract.ts";

const SOURCE_NAME = "server.ts";
/** A name in compiled code. The compiler writes an imported one as a member of its module. */
const COMPILED_NAME = /(?<![\p{ID_Continue}$])(?:import_\w+\.)?[\p{ID_Continue}$]+/gu;
const MAX_CAUSES = 10;

/** Leads from the compiled app back to what its author wrote. */
export class AppSource {
  /** The compiled module's address, by which a stack names it. */
  readonly url: string;
  readonly #source: string;
  readonly #map: TraceMap;
  readonly #ownNames = new Map<string, string>();

  constructor({ source, code, map }: CompiledApp) {
    this.url = URL.createObjectURL(new Blob([code], { type: "text/javascript" }));
    this.#source = source;
    this.#map = new TraceMap(map);
    this.#noteRenames(code);
  }

  /** Where the app exports its server. */
  get exportPlace(): Place | undefined {
    const index = this.#lines.findLastIndex((line) => /^\s*export\s+(default\b|\{.*\bas default\b)/.test(line));
    return index < 0 ? undefined : { line: index + 1 };
  }

  /** The app's innermost line in the stack of the error's first cause that has one. */
  placeOf(error: unknown): Place | undefined {
    for (const { stack = "" } of causesOf(error).toReversed()) {
      for (const frame of String(stack).split(this.url).slice(1)) {
        const [, line, column] = /^:(\d+):(\d+)/.exec(frame) ?? [];
        if (!line) continue;
        const found = originalPositionFor(this.#map, { line: Number(line), column: Number(column) - 1 });
        if (found.source === SOURCE_NAME) return { line: found.line, column: found.column };
      }
    }
    return undefined;
  }

  /** An engine quotes the code that failed: `import_host.z.strng` for `z.strng`, or `row2` for an inner `row`. */
  inOwnWords(text: string): string {
    return text
      .replace(/\(0 ?, (import_\w+\.[\w$]+)\)/g, "$1")
      .replace(COMPILED_NAME, (name) => this.#ownNames.get(name) ?? name);
  }

  get #lines(): string[] {
    return this.#source.split(/\r\n|[\n\r\u2028\u2029]/);
  }

  #noteRenames(code: string): void {
    const [compiled, written] = [code.split("\n"), this.#lines];
    const taken = new Set(this.#source.match(COMPILED_NAME));
    // A statement's mapping begins at its indentation, and a call of an import with `(0, `.
    const sticky = new RegExp(String.raw`\s*(?:\(0, )?(${COMPILED_NAME.source})`, "yu");
    const nameAt = (line: string | undefined, column: number): string | undefined => {
      sticky.lastIndex = column;
      return sticky.exec(line ?? "")?.[1];
    };
    eachMapping(this.#map, (mapping) => {
      if (mapping.source !== SOURCE_NAME) return;
      const given = nameAt(compiled[mapping.generatedLine - 1], mapping.generatedColumn);
      const own = nameAt(written[mapping.originalLine - 1], mapping.originalColumn);
      if (!given || !own || taken.has(given)) return;
      const isImport = given.startsWith("import_") && given.includes(".");
      const isNumbered = given.includes(own) && /^_?\d*$/.test(given.replace(own, ""));
      if (isImport || isNumbered) this.#ownNames.set(given, own);
    });
  }
}

/** The error, and then each cause in turn. */
export function causesOf(error: unknown): Error[] {
  const chain: Error[] = [];
  for (let link = error; link instanceof Error && chain.length < MAX_CAUSES; link = link.cause) chain.push(link);
  return chain;
}
