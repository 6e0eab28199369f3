// A job is `{ name, servers, task, expected, seed?, page?, effects? }`. `servers` are those that it cannot do without.
import * as browser from "./browser.mjs";
import * as database from "./database.mjs";
import * as files from "./files.mjs";
import * as git from "./git.mjs";
import * as memory from "./memory.mjs";
import * as small from "./small.mjs";
import * as workbooks from "./workbooks.mjs";

export const JOBS = [small, database, git, workbooks, files, memory, browser].flatMap(Object.values);

export function jobNamed(name) {
  const job = JOBS.find((candidate) => candidate.name === name);
  if (!job) throw new Error(`There is no job named ${name}. The jobs are ${JOBS.map((one) => one.name).join(", ")}.`);
  return job;
}
