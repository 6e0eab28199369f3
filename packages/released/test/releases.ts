import { existsSync, readFileSync, readdirSync } from "node:fs";
import { join } from "node:path";

const folder = join(import.meta.dirname, "fixtures");

export const RELEASES = readdirSync(folder);

export const pathOf = (release, name) => join(folder, release, name);

/** For a format that the first release did not have. */
export const releasesWith = (name) => RELEASES.filter((release) => existsSync(pathOf(release, name)));

export const read = (release, name) => readFileSync(pathOf(release, name), "utf8");

export const readJson = (release, name) => JSON.parse(read(release, name));
