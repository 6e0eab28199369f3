// The manual is checked against surface.txt, which the test beside this one checks against the code.
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";

const page = (name) => readFileSync(new URL(`../../../docs/${name}.md`, import.meta.url), "utf8");
const surface = readFileSync(new URL("surface.txt", import.meta.url), "utf8");
const pinned = (kind) => surface.match(new RegExp(`(?<=^${kind}: ).*`, "gm"));

test("each option is on its page", () => {
  const pages = { embedding: "search", runs: "runs", history: "history", approvals: "approvals" };
  const missing = pinned("option").filter((path) => {
    const [group, ...rest] = path.split(".");
    const text = page((rest.length > 0 && pages[group]) || "options");
    return !new RegExp(`[\`.]${rest.at(-1) ?? group}\``).test(text);
  });
  expect(missing).toEqual([]);
});

test("the table of commands has each command's own flags, and no others", () => {
  const everywhere = ["--help", "--version", "--config", "--log-level"];
  const flags = pinned("command").filter((line) => !everywhere.some((flag) => line.endsWith(flag)));
  const groups = ["code", "code scripts", "runs", "approvals"];
  const commands = pinned("command")
    .flatMap((line) => /^(.+) --help$/.exec(line)?.[1] ?? [])
    .filter((command) => !groups.includes(command));

  const rows = [...page("commands").matchAll(/^\| `(?!codecall`)([a-z-]+(?: [a-z]+)*)[^|]*\|([^|]*)\|/gm)];
  expect(rows.map(([, command]) => command).sort()).toEqual(commands.sort());
  const listed = rows.flatMap(([, command, cell]) =>
    (cell.match(/--[\w-]+/g) ?? []).map((flag) => `${command} ${flag}`),
  );
  expect(listed.sort()).toEqual(flags.sort());
});
