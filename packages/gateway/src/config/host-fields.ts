// The fields that pass to the host as they are. The host's own check judges them, so they have one schema.
import { FrontMcp, z, type ServerConfig } from "codecall/host";
import type { Path } from "./document.js";
import { expandAt, type EntryContext } from "./entry.js";
import { isRecord } from "../values.js";

type Field = "auth" | "redis" | "throttle";

/** Throws a `ConfigError` that names the line. */
export function hostField<Name extends Field>(context: EntryContext, name: Name): ServerConfig[Name] {
  const expand = (value: unknown, path: Path): unknown => {
    if (typeof value === "string") return expandAt(context, path, value);
    if (!isRecord(value)) return value ?? undefined;
    return Object.fromEntries(Object.entries(value).map(([key, field]) => [key, expand(field, [...path, key])]));
  };
  const config: ServerConfig = { info: { name: "check", version: "0" }, [name]: expand(context.root[name], [name]) };
  try {
    FrontMcp(config);
  } catch (error) {
    if (!(error instanceof Error && error.cause instanceof z.ZodError)) throw error;
    throw context.document.errorOf(error.cause, []);
  }
  return config[name];
}
