// The members of a browser's documents and elements that scripts read data with, and that slimdom leaves out.
import { Attr, Document, Element, Node, XMLSerializer, parseXmlFragment } from "slimdom";
import { setField } from "../parsing.js";
import { extend } from "./extend.js";
import {
  XHTML,
  contentOf,
  htmlDocuments,
  inHtml,
  innerHtml,
  isElement,
  isHtmlElement,
  outerHtml,
  parseHtmlIn,
} from "./html.js";
import { keptList, nodeList } from "./lists.js";
import { find, findAll, wordsOf } from "./queries.js";

/** Properties that stand for an attribute. A URL stays as it is written, since a parsed page has no address. */
const TEXTS = wordsOf(
  "id className title lang href src srcset alt name type rel target action method placeholder htmlFor dateTime",
);
const FLAGS = wordsOf("checked disabled hidden multiple readOnly required selected");
const ATTRIBUTES: Record<string, string> = { className: "class", htmlFor: "for" };

const named =
  (...names: string[]) =>
  (element: Element): boolean =>
    names.includes(element.localName);
const collapsed = (node: Node | null): string => wordsOf(node?.textContent ?? "").join(" ");
const xmlOf = (node: Node): string => new XMLSerializer().serializeToString(node);

export function addHtmlMembers(): void {
  addDocumentMembers();
  addNames();
  addMarkup();
  addAttributes();
  addTables();
}

function addDocumentMembers(): void {
  const { createElement, cloneNode } = Document.prototype;
  const listOf = (root: Node, test: (element: Element) => boolean): Element[] => nodeList(findAll(root, test));
  extend([Document], {
    get head() {
      return this.documentElement?.children.find(named("head")) ?? null;
    },
    get body() {
      return this.documentElement?.children.find(named("body", "frameset")) ?? null;
    },
    get title() {
      return collapsed(find(this, (element) => element.localName === "title" && element.namespaceURI === XHTML));
    },
    get links() {
      return listOf(this, (element) => named("a", "area")(element) && element.hasAttribute("href"));
    },
    get images() {
      return listOf(this, named("img"));
    },
    get forms() {
      return listOf(this, named("form"));
    },
    get scripts() {
      return listOf(this, named("script"));
    },
    createElement(name: string) {
      return inHtml(this) ? this.createElementNS(XHTML, name.toLowerCase()) : createElement.call(this, name);
    },
    cloneNode(deep?: boolean) {
      const copy = cloneNode.call(this, deep);
      if (inHtml(this)) htmlDocuments.add(copy);
      return copy;
    },
  });
}

/** In HTML, a tag's name reads in capitals and an attribute's is matched in any case. */
function addNames(): void {
  extend([Element], {
    get tagName() {
      const name = this.prefix ? `${this.prefix}:${this.localName}` : this.localName;
      return isHtmlElement(this) ? name.toUpperCase() : name;
    },
    // slimdom's constructor assigns it.
    set tagName(_) {},
  });
  for (const method of [
    "getAttribute",
    "getAttributeNode",
    "hasAttribute",
    "setAttribute",
    "removeAttribute",
  ] as const) {
    const exact = Element.prototype[method];
    extend([Element], {
      [method](name: unknown, ...rest: unknown[]) {
        return Reflect.apply(exact, this, [isHtmlElement(this) ? `${name}`.toLowerCase() : name, ...rest]);
      },
    });
  }
}

function addMarkup(): void {
  const parseIn = (context: Element, text: unknown): Node =>
    inHtml(context)
      ? parseHtmlIn(context, `${text ?? ""}`)
      : parseXmlFragment(`${text ?? ""}`, {
          resolveNamespacePrefix: (prefix) => context.lookupNamespaceURI(prefix) ?? undefined,
        });
  extend([Element], {
    get innerHTML() {
      return inHtml(this) ? innerHtml(this) : this.childNodes.map(xmlOf).join("");
    },
    set innerHTML(text) {
      contentOf(this).replaceChildren(parseIn(this, text));
    },
    get outerHTML() {
      return inHtml(this) ? outerHtml(this) : xmlOf(this);
    },
    set outerHTML(text) {
      this.replaceWith(parseIn(this.parentElement ?? this, text));
    },
    // A browser gives the same for a document that it has not laid out.
    get innerText() {
      return this.textContent;
    },
    set innerText(text) {
      this.textContent = text;
    },
    get text() {
      return this.localName === "option" ? collapsed(this) : this.textContent;
    },
  });
  extend([Node], {
    /** A returned node is its markup, and not the whole tree that its fields lead to. */
    toJSON() {
      if (isElement(this)) return this.outerHTML;
      if (this instanceof Attr) return { name: this.name, value: this.value };
      return this.nodeValue ?? (inHtml(this) ? innerHtml(this) : xmlOf(this));
    },
  });
}

function addAttributes(): void {
  for (const property of [...TEXTS, ...FLAGS]) {
    const name = ATTRIBUTES[property] ?? property.toLowerCase();
    const isFlag = FLAGS.includes(property);
    extend([Element], {
      get [property]() {
        return isFlag ? this.hasAttribute(name) : (this.getAttribute(name) ?? "");
      },
      set [property](value: unknown) {
        if (isFlag) this.toggleAttribute(name, Boolean(value));
        else this.setAttribute(name, `${value}`);
      },
    });
  }
  extend([Element], {
    getAttributeNames() {
      return this.attributes.map(({ name }) => name);
    },
    get classList() {
      return classListOf(this);
    },
    get dataset() {
      const fields = {};
      for (const { name, value } of this.attributes) {
        if (name.startsWith("data-"))
          setField(
            fields,
            name.slice(5).replace(/-([a-z])/g, (_, letter: string) => letter.toUpperCase()),
            value,
          );
      }
      return fields;
    },
    get content() {
      const content = contentOf(this);
      return content === this ? (this.getAttribute("content") ?? "") : content;
    },
    get options() {
      return nodeList(findAll(this, named("option")));
    },
    get value() {
      return valueOf(this);
    },
  });
}

function valueOf(element: Element): string {
  if (element.localName === "textarea") return element.textContent ?? "";
  if (element.localName !== "select")
    return element.getAttribute("value") ?? (element.localName === "option" ? collapsed(element) : "");
  const options = findAll(element, named("option"));
  const chosen =
    options.findLast((option) => option.hasAttribute("selected")) ??
    options.find((option) => !option.hasAttribute("disabled"));
  return chosen ? valueOf(chosen) : "";
}

function classListOf(element: Element): string[] {
  const current = (): string[] => [...new Set(wordsOf(element.getAttribute("class")))];
  const list = current();
  const update = (names: string[]): void => {
    list.splice(0, list.length, ...new Set(names));
    element.setAttribute("class", list.join(" "));
  };
  return Object.assign(list, {
    value: element.getAttribute("class") ?? "",
    toString: () => element.getAttribute("class") ?? "",
    item: (index: number) => list[index] ?? null,
    contains: (name: string) => current().includes(name),
    add: (...names: string[]) => update([...current(), ...names]),
    remove: (...names: string[]) => update(current().filter((name) => !names.includes(name))),
  });
}

function addTables(): void {
  const childrenOf = (parent: Element, ...names: string[]): Element[] => parent.children.filter(named(...names));
  const rowsIn = (parts: Element[]): Element[] =>
    parts.flatMap((part) => (part.localName === "tr" ? part : childrenOf(part, "tr")));
  const rowsOf = (element: Element): Element[] =>
    keptList(element, "rows", () =>
      [["thead"], ["tbody", "tr"], ["tfoot"]].flatMap((names) => rowsIn(childrenOf(element, ...names))),
    );
  const span = (cell: Element, name: string): number => Math.max(parseInt(cell.getAttribute(name) ?? "") || 1, 1);
  extend([Element], {
    get rows() {
      return rowsOf(this);
    },
    get cells() {
      return nodeList(childrenOf(this, "td", "th"));
    },
    get tBodies() {
      return nodeList(childrenOf(this, "tbody"));
    },
    get tHead() {
      return childrenOf(this, "thead")[0] ?? null;
    },
    get tFoot() {
      return childrenOf(this, "tfoot")[0] ?? null;
    },
    get caption() {
      return childrenOf(this, "caption")[0] ?? null;
    },
    get rowIndex() {
      const table = [this.parentElement, this.parentElement?.parentElement].find((up) => up?.localName === "table");
      return table ? rowsOf(table).indexOf(this) : -1;
    },
    get cellIndex() {
      return this.parentElement ? childrenOf(this.parentElement, "td", "th").indexOf(this) : -1;
    },
    get colSpan() {
      return span(this, "colspan");
    },
    get rowSpan() {
      return span(this, "rowspan");
    },
  });
}
