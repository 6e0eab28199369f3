import { createScanner, getNodeValue, parseTree, printParseErrorCode } from "jsonc-parser";
import type { Node, ParseError } from "jsonc-parser";
import { withExactIntegers } from "../../exact-json.js";
import { ConfigDocument, ConfigError, readBytes, type Path } from "../document.js";

/** The parser recurses. As deep as a request may be, less the request around its input. */
const MAX_DEPTH = 999;

const SYNTAX: Record<string, string> = {
  InvalidSymbol: 'this is not a JSON value. Names and strings go in straight double quotes (")',
  InvalidNumberFormat: "not a valid number",
  PropertyNameExpected: "expected a name in double quotes",
  ValueExpected: "expected a value",
  ColonExpected: "expected a colon",
  CommaExpected: "expected a comma before this",
  CloseBraceExpected: "expected a closing }",
  CloseBracketExpected: "expected a closing ]",
  EndOfFileExpected: "there is more text after the end of the JSON",
  UnexpectedEndOfComment: "this comment is not closed",
  UnexpectedEndOfString: "this string is not closed",
  UnexpectedEndOfNumber: "not a valid number",
  InvalidUnicode: "a bad escape in this string. Write each backslash of a Windows path twice, or use /",
  InvalidEscapeCharacter: "a bad escape in this string. Write each backslash of a Windows path twice, or use /",
  InvalidCharacter: "this string holds a raw tab or line break. Write \\t or \\n",
};

/** JSON that may hold comments and trailing commas. */
export class JsonDocument extends ConfigDocument {
  readonly value: unknown;
  /** As long as `text`, so that an offset holds for both. */
  readonly #text: string;
  readonly #root: Node;

  constructor(file: string, bytes: Uint8Array = readBytes(file)) {
    super(file, bytes);
    // Text that is copied from a web page brings these spaces with it. Inside a string they are data.
    this.#text = this.text.replace(/"[^"\\\r\n]*(?:\\.[^"\\\r\n]*)*"|[\u00A0\u200B\uFEFF]/g, (found) =>
      found[0] === '"' ? found : " ",
    );
    if (this.#text.trim() === "") throw new ConfigError(`${file} is empty`);
    this.#checkDepth();

    const errors: ParseError[] = [];
    const root = parseTree(this.#text, errors, { allowTrailingComma: true });
    const [error] = errors;
    if (error || !root) {
      const cause = error && SYNTAX[printParseErrorCode(error.error)];
      throw new ConfigError(`${this.placeAt(error?.offset ?? 0)}: ${cause ?? "this is not JSON"}`);
    }
    this.#root = root;
    this.value = getNodeValue(root);
    this.#findRepeats(root);
  }

  /** The value for a script, in which an integer that a number would round is a string. */
  get exactValue(): unknown {
    return withExactIntegers(this.#text, this.value);
  }

  /** Of a name that appears twice, the last, since that one counts. */
  nodeAt(path: Path): Node | undefined {
    return path.reduce<Node | undefined>((node, key) => {
      if (node?.type === "array") return typeof key === "number" ? node.children?.[key] : undefined;
      return node?.children?.findLast(({ children }) => children?.[0]?.value === key)?.children?.[1];
    }, this.#root);
  }

  protected offsetOf(path: Path): number | undefined {
    const node = this.nodeAt(path);
    return (node?.parent?.type === "property" ? node.parent : node)?.offset;
  }

  #checkDepth(): void {
    const scanner = createScanner(this.#text, true);
    for (let depth = 0; scanner.getPosition() < this.#text.length;) {
      scanner.scan();
      const first = this.#text[scanner.getTokenOffset()];
      if (first === "]" || first === "}") depth--;
      if ((first === "[" || first === "{") && ++depth > MAX_DEPTH)
        throw new ConfigError(
          `${this.placeAt(scanner.getTokenOffset())}: this is nested more than ${MAX_DEPTH} levels deep`,
        );
    }
  }

  #findRepeats({ type, children = [] }: Node): void {
    const seen = new Set<unknown>();
    for (const child of children) {
      const key: unknown = type === "object" ? child.children?.[0]?.value : undefined;
      if (key !== undefined && seen.size === seen.add(key).size) {
        this.warnings.push(`${this.placeAt(child.offset)}: ${JSON.stringify(key)} appears twice; the last one counts`);
      }
      this.#findRepeats(child);
    }
  }
}
