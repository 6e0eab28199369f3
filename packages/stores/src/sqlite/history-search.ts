// Text is found by reading it. An index would cost every call time and room, for something that people do rarely.

/** The fields of a step and of an error that hold what a person would look for. */
const SEARCHED = "('script', 'input', 'sample', 'tool', 'code', 'message')";

/**
 * A condition on a row of `history_runs`, and the values of its two parameters. Stored JSON is matched as text
 * first, and parsed only to rule out a match in its keys or escapes.
 */
export function textSearch(
  text: string,
  plain: string,
  escaped: string,
): { condition: string; patterns: [plain: string, escaped: string] } {
  // LIKE is several times quicker, but knows the case of ASCII letters only.
  const needsGlob = /(?!\p{ASCII})\p{Changes_When_Casemapped}/u.test(text);
  const matches = (column: string, pattern: string): string =>
    needsGlob ? `${column} GLOB ${pattern}` : `${column} LIKE ${pattern} ESCAPE '^'`;
  const holds = (json: string): string =>
    `${matches(json, escaped)} AND EXISTS (
       SELECT 1 FROM json_tree(${json}) WHERE key IN ${SEARCHED} AND ${matches("atom", plain)})`;
  const patternOf = needsGlob ? globFor : likeFor;
  return {
    condition: `(${matches("run_id", plain)} OR ${matches("caller", plain)} OR ${holds("error")}
      OR EXISTS (SELECT 1 FROM history_steps WHERE run = history_runs.id AND ${holds("step")})
      OR EXISTS (SELECT 1 FROM history_reads WHERE run = history_runs.id AND ${holds("steps")}))`,
    patterns: [patternOf(text), patternOf(JSON.stringify(text).slice(1, -1))],
  };
}

function likeFor(text: string): string {
  return `%${text.replace(/[%_^]/g, "^$&")}%`;
}

function globFor(text: string): string {
  const inAnyCase = (character: string): string => {
    const forms = new Set([character, character.toLowerCase(), character.toUpperCase()]);
    // The capital of "ß" is two letters, which a class cannot hold.
    return `[${[...forms].filter((form) => /^.$/u.test(form)).join("")}]`;
  };
  return `*${text.replace(/[*?[]|\p{Changes_When_Casemapped}/gu, inAnyCase)}*`;
}
