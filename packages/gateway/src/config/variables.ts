import { readFileSync } from "node:fs";
import { basename, resolve, sep } from "node:path";
import { decodeText } from "../text.js";
import { systemCodeOf } from "../values.js";

export type Environment = Readonly<Record<string, string | undefined>>;

/** A variable that has no value. The message says what to do. */
export class UnresolvedVariable extends Error {}

/** Text in which nothing is taken for a variable. */
export function literal(text: string): string {
  return text.replaceAll("${", () => "${literal:$}{");
}

/** The variables that config files of other MCP clients use. */
export class Variables {
  constructor(
    /** Where relative paths start. */
    readonly workspace: string,
    /** Whether the server belongs to a project, and so expects to start in its root. */
    readonly inProject: boolean,
    readonly home: string,
    readonly environment: Environment,
    /** The defaults of VS Code's `inputs`. */
    private readonly inputs: ReadonlyMap<string, string | undefined>,
  ) {}

  /** For a server of this project, or of none. */
  within(project: string | undefined): Variables {
    return project ? new Variables(project, true, this.home, this.environment, this.inputs) : this;
  }

  /** Where `${file:path}` reads. */
  fileAt(path: string): string {
    return resolve(
      this.workspace,
      path.replace(/^~(?=[/\\])/, () => this.home),
    );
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
      case "literal:$":
        return "$";
    }
    if (name.startsWith("file:")) return textOf(this.fileAt(name.slice("file:".length)));
    if (name.startsWith("optional:")) {
      const optional = name.slice("optional:".length);
      return (Object.hasOwn(this.environment, optional) ? this.environment[optional] : undefined) ?? `\${${optional}}`;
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

function textOf(file: string): string {
  let text: string | undefined;
  try {
    text = decodeText(readFileSync(file));
  } catch (error) {
    throw new UnresolvedVariable(`${file} cannot be read (${systemCodeOf(error)})`);
  }
  if (text === undefined) throw new UnresolvedVariable(`${file} is not UTF-8 or UTF-16`);
  return text.trim();
}
