import { basename, dirname, sep } from "node:path";

export type Environment = Readonly<Record<string, string | undefined>>;

/** Folders in which an editor keeps a project's MCP config. */
const PROJECT_FOLDERS = new Set([".vscode", ".cursor", ".roo", ".gemini"]);

/** A variable that has no value. The message says what to do. */
export class UnresolvedVariable extends Error {}

/** The variables that config files of other MCP clients use. */
export class Variables {
  readonly workspace: string;
  /** Whether the file belongs to a project, whose servers expect to start in its root. */
  readonly inProject: boolean;

  constructor(
    file: string,
    readonly home: string,
    readonly environment: Environment,
    /** The defaults of VS Code's `inputs`. */
    private readonly inputs: ReadonlyMap<string, string | undefined>,
  ) {
    const folder = dirname(file);
    this.inProject = PROJECT_FOLDERS.has(basename(folder)) && dirname(folder) !== home;
    this.workspace = this.inProject ? dirname(folder) : folder;
  }

  /** `leave` names variables that the server expands itself. Throws {@link UnresolvedVariable}. */
  expand(text: string, leave: (name: string) => boolean = () => false): string {
    return text.replace(/^~(?=$|[/\\])|\$\{([^{}]+)\}/g, (whole, name: string | undefined) => {
      if (name === undefined) return this.home;
      return leave(name) ? whole : (this.#valueOf(name) ?? whole);
    });
  }

  /** Undefined for text that is no variable of ours, such as a shell's `${1}`. */
  #valueOf(name: string): string | undefined {
    switch (name) {
      case "workspaceFolder":
      case "workspaceRoot":
        return this.workspace;
      case "workspaceFolderBasename":
        return basename(this.workspace);
      case "userHome":
        return this.home;
      case "pathSeparator":
      case "/":
        return sep;
    }
    const [, variable, fallback] = /^(?:env:)?([A-Za-z_]\w*)(?::-(.*))?$/s.exec(name) ?? [];
    if (variable !== undefined) {
      const set = Object.hasOwn(this.environment, variable) ? this.environment[variable] : undefined;
      const value = fallback === undefined ? set : set || fallback;
      if (value !== undefined) return value;
      throw new UnresolvedVariable(`\${${name}} has no value. Set the environment variable ${variable}`);
    }
    const [, kind, id = ""] = /^(input|keyring|command|config|workspaceFolder):(.+)$/.exec(name) ?? [];
    if (kind === undefined) return undefined;
    const preset = kind === "input" ? this.inputs.get(id) : undefined;
    if (preset !== undefined) return preset;
    throw new UnresolvedVariable(
      `\${${name}} is known only to the program that this file was written for. Write \${env:NAME} and set NAME`,
    );
  }
}
