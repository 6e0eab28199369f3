import { CancelledError, ExecutionTimeoutError, McpError, ToolExecutionError, type ToolEntry } from "codecall/host";
import { messageOf, type Place } from "../problem.ts";
import { causesOf, type AppSource } from "./app-source.ts";
import type { AppError } from "./contract.ts";

const MAX_MESSAGE_LENGTH = 2000;

/** Finds the line of the app that an error belongs to: where it was thrown, or else where its subject is declared. */
export class AppErrors {
  readonly #source: AppSource;
  /** By name and by id. Of two with one name the later is kept, which is the one that a server refuses. */
  readonly #declared = new Map<unknown, Place | undefined>();
  readonly #blamed = new WeakMap<Error, Place | undefined>();

  constructor(source: AppSource) {
    this.#source = source;
  }

  /** The same function, which also notes the line that calls it. */
  noting<Metadata extends { name?: string; id?: string }, Result>(
    declare: (metadata: Metadata) => Result,
  ): (metadata: Metadata) => Result {
    return (metadata) => {
      const declared = declare(metadata);
      const place = this.#source.placeOf(new Error("A declaration"));
      for (const name of [metadata.name, metadata.id]) if (name) this.#declared.set(name, place);
      return declared;
    };
  }

  /** The host puts a server together after the app's code has run, so its refusals have no line of the app. */
  blameDeclaration(thrown: unknown): Error {
    const error = thrown instanceof Error ? thrown : new Error(messageOf(thrown));
    const named = Array.from(error.message.matchAll(/"([^"]*)"/g), ([, name]) => this.#declared.get(name));
    this.#blamed.set(error, named.findLast(Boolean) ?? this.#source.exportPlace);
    return error;
  }

  explain(error: unknown): AppError {
    const place = this.#source.placeOf(error) ?? (error instanceof Error ? this.#blamed.get(error) : undefined);
    return { message: this.#source.inOwnWords(messageOf(error)).slice(0, MAX_MESSAGE_LENGTH), place };
  }

  /** Undefined for a failure that is not the app's, such as wrong arguments. */
  explainFailedCall(error: Error, tool: ToolEntry | undefined): AppError | undefined {
    if (error instanceof CancelledError) return undefined;
    const { message, place: thrownAt } = this.explain(error instanceof ToolExecutionError ? error.cause : error);
    const isRefusal = error instanceof McpError && error.isPublic && !(error instanceof ExecutionTimeoutError);
    const place = thrownAt ?? (isRefusal ? undefined : this.#declared.get(tool?.name));
    if (!place) return undefined;
    // The log and the result quote these messages too.
    for (const cause of causesOf(error)) {
      const own = this.#source.inOwnWords(messageOf(cause));
      if (own !== cause.message) Reflect.set(cause, "message", own);
    }
    return { message, place, tool: tool?.name, isPublic: isRefusal };
  }
}
