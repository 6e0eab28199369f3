// What several dialects do alike.
import { z } from "codecall/host";
import type { Reading } from "./dialect.js";
import type { Draft } from "./draft.js";

const DAY_MS = 24 * 3_600_000;

/** A number in the client's unit becomes a duration. One below `leastMs` is not set. */
export function moveTimeout(server: Draft, from: string, to: string, unitMs: number, leastMs: number = 1): void {
  // 0.1.0 ran a server whatever stood here, so a value that is no number stays a field without effect.
  const count = z.coerce.number().safeParse(server.fields[from]).data;
  if (count === undefined || server.fields[to] != null) return;
  server.drop(from);
  const ms = Math.min(Math.ceil(count * unitMs), DAY_MS);
  if (ms >= leastMs) server.set(to, ms % 1000 === 0 ? `${ms / 1000}s` : `${ms}ms`, from);
}

/** For a client that passes on a variable without a value as it is written. */
export function keepUnsetVariables(server: Draft, { environment }: Reading): void {
  server.rewrite((text, field) =>
    text.replace(/\$\{([A-Za-z_]\w*)\}/g, (whole, name: string) => {
      const isServersOwn = field === "args" && Object.hasOwn(Object(server.fields.env), name);
      if (environment[name] !== undefined || isServersOwn || /^(workspace|userHome$|pathSeparator$)/.test(name))
        return whole;
      server.warnings.push(server.describe([...server.path, field], `${name} is not set, so ${whole} stays as text`));
      return `\${optional:${name}}`;
    }),
  );
}
