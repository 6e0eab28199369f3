import { createRequire } from "node:module";
import type { Document, Node } from "yaml";
import { messageOf } from "../../values.js";
import { ConfigDocument, ConfigError, type Path } from "../document.js";

// A config is read synchronously, and few are in this format.
export const yaml = (): typeof import("yaml") => createRequire(import.meta.url)("yaml");

/** A value in a map or a list. `key` is absent in a list. */
export interface Member {
  readonly key?: Node;
  readonly value: Node | null;
}

export class YamlDocument extends ConfigDocument {
  readonly value: unknown;
  readonly #tree: Document;

  constructor(file: string, bytes: Uint8Array) {
    super(file, bytes);
    // A pretty error quotes the file, which may hold secrets.
    this.#tree = yaml().parseDocument(this.text, { merge: true, prettyErrors: false, logLevel: "error" });
    const [error] = this.#tree.errors;
    if (error) throw new ConfigError(`${this.placeAt(error.pos[0])}: ${error.message.split(/: ["']|\n/, 1)[0]}`);
    // Otherwise a version 1.10 would become 1.1, and an id would lose its leading zeros or its last digits.
    yaml().visit(this.#tree, {
      Scalar(_, node) {
        if (typeof node.value === "number" && String(node.value) !== node.source && !/^\d+\.0$/.test(node.source ?? ""))
          node.value = node.source;
      },
    });
    try {
      this.value = this.#tree.toJS() ?? {};
      JSON.stringify(this.value);
    } catch (cause) {
      const why =
        cause instanceof TypeError ? "an alias stands inside its own anchor" : messageOf(cause).split(": ", 1)[0];
      throw new ConfigError(`${file}: ${why}`, { cause });
    }
  }

  /** Undefined also for a value that an alias brings. */
  memberAt(path: Path): Member | undefined {
    return path.reduce<Member | undefined>(
      (holder, step) =>
        membersOf(holder?.value).find(({ key }, index) => (key ? String(key) === step : index === step)),
      { value: this.#tree.contents },
    );
  }

  protected offsetOf(path: Path): number | undefined {
    const member = this.memberAt(path);
    return (member?.key ?? member?.value)?.range?.[0];
  }
}

export function membersOf(node: unknown): Member[] {
  if (yaml().isMap<Node, Node>(node)) return node.items;
  return yaml().isSeq<Node>(node) ? node.items.map((value) => ({ value })) : [];
}
