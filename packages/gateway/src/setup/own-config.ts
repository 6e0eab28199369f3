// Edits to a config of the gateway's own. Each keeps the file's comments, and leaves a file that still loads.
import { existsSync } from "node:fs";
import { configOf } from "../config/config.js";
import { readContents, type ReadServer } from "../config/contents.js";
import { SideFiles, type Machine } from "../config/dialects/dialect.js";
import { OWN_LISTS, dialectAt, dialectOf, projectOf } from "../config/dialects/read.js";
import { approvalRules, covers, restricting, type ApprovalRule, type ToolRule } from "../config/dialects/tool-rules.js";
import { ConfigError, readBytes, type ConfigDocument, type Path } from "../config/document.js";
import { openDocument } from "../config/formats/open.js";
import { mayMatchIn } from "../server-rules.js";
import { UnresolvedVariable } from "../config/variables.js";
import { edited, type Edit } from "./edit/edit.js";
import { isWritable, writeWhole } from "./files.js";
import { TiedToClient, portableEntry, type Entry } from "./portable.js";

const RULES = ["codecall", "approvals", "rules"];
const RECOMMENDED: readonly [Path, unknown][] = [
  [["approvals", "require"], "destructive"],
  [["approvals", "plan"], true],
  [
    ["approvals", "via"],
    ["elicitation", "console"],
  ],
  [["runs", "replyWithinMs"], 50_000],
];

export class OwnConfig {
  /** Undefined for a file that does not exist yet. */
  readonly before: Uint8Array | undefined;
  /** What has been changed, in words that hold no secret. */
  readonly changes: string[] = [];
  #document: ConfigDocument;

  /** Throws a {@link ConfigError} for a file that does not load, or that is a client's. */
  constructor(
    readonly file: string,
    private readonly machine: Machine,
  ) {
    this.before = existsSync(file) ? readBytes(file) : undefined;
    const blank = Buffer.from(/\.(toml|ya?ml)$/i.test(file) ? "" : '{\n  "mcpServers": {}\n}\n');
    this.#document = openDocument(file, this.before?.toString().trim() ? this.before : blank);
    const dialect = dialectOf(this.#document);
    const lists = dialect?.lists?.({
      ...machine,
      document: this.#document,
      sideFiles: new SideFiles(false),
      project: undefined,
    });
    if (dialectAt(file) || lists?.length)
      throw new ConfigError(
        `${file} is written for ${dialect?.client}. Name a file of the gateway's own with --config`,
      );
    if (this.before && !isWritable(file)) throw new ConfigError(`${file} is read-only`);
    configOf(this.#document, machine);
  }

  get bytes(): Uint8Array {
    return this.#document.bytes;
  }

  get servers(): readonly ReadServer[] {
    const reading = { ...this.machine, document: this.#document, sideFiles: new SideFiles(false), project: undefined };
    return readContents(dialectOf(this.#document), reading, projectOf(this.file, this.machine.home)).servers;
  }

  /** The constructor has had the plugin check them. */
  get rules(): readonly ApprovalRule[] {
    return (this.#document.at(RULES) ?? []) as ApprovalRule[];
  }

  add(name: string, entry: Entry, said: string): void {
    const [first] = this.servers;
    const list = first?.draft.path.slice(0, -1) ?? OWN_LISTS.find((path) => this.#document.at(path)) ?? ["mcpServers"];
    const listed = this.#document.at(list);
    this.#edit(
      said,
      Array.isArray(listed)
        ? { put: [...list, listed.length], value: { name, ...entry } }
        : { put: [...list, name], value: entry },
    );
  }

  set({ draft }: ReadServer, field: string, value: unknown): void {
    this.#edit(`${draft.name}.${field}: ${JSON.stringify(value)}`, { put: [...draft.path, field], value });
  }

  /** With the rules that allow its tools, which would otherwise hold for the next server of that name. */
  remove({ draft }: ReadServer): void {
    const { name } = draft;
    this.#edit(`the server ${name}`, { drop: draft.path });
    const longer = this.servers.map(({ entry }) => `${entry.name}.`).filter((other) => other.startsWith(`${name}.`));
    const isIts = (pattern: string): boolean =>
      pattern.startsWith(`${name}:`) ||
      (pattern.startsWith(`${name}.`) && !longer.some((other) => pattern.startsWith(other)));
    for (const [index, { tools, action }] of [...this.rules.entries()].toReversed()) {
      const patterns = [tools].flat();
      if (action !== "allow" || !patterns.some(isIts)) continue;
      const its = [...patterns.keys()].filter((at) => isIts(patterns[at] ?? "")).toReversed();
      const edits =
        its.length === patterns.length ? [[...RULES, index]] : its.map((at) => [...RULES, index, "tools", at]);
      // Approvals need rules or `require`, and in TOML a list of tables ends with its last.
      const keepsList = this.rules.length === 1 && its.length === patterns.length;
      this.#edit(
        `the rule that allows ${patterns.filter(isIts).join(", ")}`,
        ...(keepsList ? [{ put: RULES, value: [] }] : edits.map((drop) => ({ drop }))),
      );
    }
  }

  /** No rule that is there already is loosened, and none gets in the way of a new restriction. */
  addRules(server: string, rules: readonly ToolRule[]): void {
    const names = this.servers.map(({ entry }) => entry.name);
    const decidedBy = ({ tool }: ToolRule): ApprovalRule | undefined =>
      this.rules.find(({ tools }) =>
        [tools]
          .flat()
          .some((pattern) => [`${server}.`, `${server}:${server}.`].some((prefix) => covers(pattern, prefix + tool))),
      );
    const isNew = (rule: ToolRule): boolean => {
      const action = decidedBy(rule)?.action;
      return action === undefined || (action !== rule.action && action !== "deny" && rule.action !== "allow");
    };
    const head = restricting(rules.filter(isNew));
    const insert = (group: readonly ToolRule[], placeOf: () => number): void => {
      const at = placeOf();
      for (const [offset, rule] of approvalRules(server, group, names).entries())
        this.#edit(`the rule: ${rule.action} ${[rule.tools].flat().join(", ")}`, {
          put: [...RULES, at + offset],
          value: rule,
        });
    };
    const tail = rules.filter(isNew).slice(head.length);
    const inTheWay = this.rules.findIndex(
      ({ tools, action }) => action !== "deny" && [tools].flat().some((pattern) => mayMatchIn(server, pattern)),
    );
    // Further up, an exception could pass a restriction that is there already, and so could a question a denial.
    const passes = (rule: ToolRule): boolean =>
      inTheWay >= 0 &&
      rule.action === "allow" &&
      this.rules
        .slice(inTheWay)
        .some(
          ({ tools, action }) => action !== "allow" && [tools].flat().some((pattern) => mayMatchIn(server, pattern)),
        );
    insert(
      head.filter((rule) => !passes(rule)),
      () => (inTheWay < 0 ? this.rules.length : inTheWay),
    );
    insert(tail, () => this.rules.length);
  }

  /** Whatever the user has chosen stays. */
  recommend(): void {
    for (const [path, value] of RECOMMENDED) {
      const at = ["codecall", ...path];
      const section = this.#document.at(at.slice(0, -1));
      if (section === false || this.#document.at(at) != null) continue;
      const edit =
        section === true ? { put: at.slice(0, -1), value: { [String(path[1])]: value } } : { put: at, value };
      this.#edit(`${at.join(".")}: ${JSON.stringify(value)}`, edit);
    }
  }

  /** Throws a {@link ConfigError} if the result would not load. */
  check(): void {
    configOf(this.#document, this.machine);
  }

  save(): void {
    this.check();
    const now = existsSync(this.file) ? readBytes(this.file) : undefined;
    if (now && this.before ? !now.equals(this.before) : now !== this.before)
      throw new ConfigError(`${this.file} has changed meanwhile. Run the command again`);
    writeWhole(this.file, this.bytes, { secret: true });
  }

  #edit(said: string, ...edits: Edit[]): void {
    this.#document = edited(this.#document, edits);
    this.changes.push(said);
  }
}

export function isOff({ entry }: ReadServer): boolean {
  return entry.target.kind === "disabled" || entry.target.kind === "quarantined";
}

/** Undefined for a server that would not mean the same in another file. */
export function entryOf(server: ReadServer, machine: Machine): Entry | undefined {
  try {
    return portableEntry(server, machine);
  } catch (error) {
    if (error instanceof TiedToClient || error instanceof UnresolvedVariable) return undefined;
    throw error;
  }
}
