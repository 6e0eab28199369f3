// A dialect puts one client's servers into the gateway's own fields and variables. Serving a client's file and
// importing from it both start from that, so they cannot come to differ.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { readBytes, type ConfigDocument, type Path } from "../document.js";
import { openDocument } from "../formats/open.js";
import type { Environment } from "../variables.js";
import type { Draft } from "./draft.js";

/** Where a file is read. */
export interface Machine {
  readonly home: string;
  readonly environment: Environment;
  readonly platform: NodeJS.Platform;
  readonly cwd: string;
}

export interface Reading extends Machine {
  readonly document: ConfigDocument;
  /** The project in which the client is taken to run, whose own settings count too. */
  readonly project: string | undefined;
  readonly sideFiles: SideFiles;
}

export interface Dialect {
  readonly client: string;
  /** By the file's path, with forward slashes. */
  readonly path: RegExp;
  /** For a copy under another name. */
  recognises?(document: ConfigDocument): boolean;
  /** Where it lists servers, besides the gateway's own places. */
  lists?(reading: Reading): Path[];
  /** Whether the file holds the client's other settings too, which nobody expects the gateway to read. */
  readonly holdsSettings?: boolean;
  /** Whether a relative path in a user's file starts where the client runs. */
  readonly startsInCwd?: boolean;
  /** Variables that the client sets for itself before it reads the file. */
  environment?(reading: Reading): Environment;
  /** The projects that the file knows of. Each may restrict the user's servers. */
  projects?(document: ConfigDocument): string[];
  /** Rewrites the entry's fields. Throws a `ConfigError`, which stops this server alone. */
  translate?(server: Draft, reading: Reading): void;
  /** Applies what stands outside the entry. A setting that cannot be read throws, and so stops the server. */
  restrict?(server: Draft, reading: Reading): void;
}

/** The files beside a config, each read once. */
export class SideFiles {
  readonly #opened = new Map<string, ConfigDocument | undefined>();

  /** A copy of a client's file has none: its user may since have switched the originals off in the client. */
  constructor(readonly apply: boolean) {}

  /** Those that exist and hold something. Throws a `ConfigError`. */
  open(...files: (string | undefined)[]): ConfigDocument[] {
    return [...new Set(files)].flatMap((file) => (file === undefined || !this.apply ? [] : (this.#one(file) ?? [])));
  }

  #one(file: string): ConfigDocument | undefined {
    if (!this.#opened.has(file)) {
      const bytes = existsSync(file) ? readBytes(file) : undefined;
      const isBlank = !bytes
        ?.toString()
        .replace(/^[ \t]*\/\/.*$/gm, "")
        .trim();
      this.#opened.set(file, isBlank ? undefined : openDocument(file, bytes));
    }
    return this.#opened.get(file);
  }
}

/** The file itself, in place of its own copy on disk, and then these. */
export function withSideFiles({ document, sideFiles }: Reading, ...files: (string | undefined)[]): ConfigDocument[] {
  return [document, ...sideFiles.open(...files.filter((file) => file !== document.file))];
}

export function xdgFolder({ home, environment }: Machine): string {
  return environment.XDG_CONFIG_HOME || join(home, ".config");
}

/** Where desktop apps keep their settings. */
export function appFolder(machine: Machine): string {
  const { home, environment, platform } = machine;
  if (platform === "darwin") return join(home, "Library", "Application Support");
  return platform === "win32" ? environment.APPDATA || join(home, "AppData", "Roaming") : xdgFolder(machine);
}
