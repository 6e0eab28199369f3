// Finding elements, by selector, name, class or id.
import { compile, type Options } from "css-select";
import { Document, DocumentFragment, Element, type Node } from "slimdom";
import { extend } from "./extend.js";
import { inHtml, isElement, isHtmlElement } from "./html.js";
import { keptList, nodeList } from "./lists.js";

type Test = (element: Element) => boolean;

export const wordsOf = (text: string | null): string[] => text?.match(/[^ \t\n\f\r]+/g) ?? [];

/** The elements below `root` that pass, in document order. */
export function findAll(root: Node, test: Test, limit = Infinity): Element[] {
  const found: Element[] = [];
  let element = (root as Element).firstElementChild;
  while (element && found.length < limit) {
    if (test(element)) found.push(element);
    let next = element.firstElementChild;
    for (let up: Node = element; !next && up !== root; up = up.parentNode!) next = (up as Element).nextElementSibling;
    element = next;
  }
  return found;
}

export const find = (root: Node, test: Test): Element | null => findAll(root, test, 1)[0] ?? null;

function matcher(given: unknown, scope: Node): Test {
  const selector = `${given}`;
  const html = inHtml(scope);
  // In HTML, css-select lowers the names in a selector, and SVG has names such as `viewBox`.
  const attribute = (element: Element, name: string): string | undefined =>
    element.attributes.find((each) => (html ? each.name.toLowerCase() : each.name) === name)?.value;
  const adapter: Options<Node, Element>["adapter"] = {
    isTag: isElement,
    getAttributeValue: attribute,
    hasAttrib: (element, name) => attribute(element, name) !== undefined,
    getChildren: (node) => node.childNodes,
    getName({ prefix, localName }) {
      if (html) return localName.toLowerCase();
      // A browser finds <dc:creator> as `creator` alone. Written as `dc\:creator`, it would silently find nothing.
      return prefix && selector.includes(`${prefix}\\:${localName}`) ? `${prefix}:${localName}` : localName;
    },
    getParent: (element) => element.parentNode,
    getSiblings: (node) => node.parentNode?.childNodes ?? [node],
    prevElementSibling: (node) => (node as Element).previousElementSibling,
    getText: (node) => node.textContent ?? "",
    removeSubsets: (nodes) => nodes,
  };
  try {
    if (selector.trim() === "") throw new Error("it is empty");
    const context = isElement(scope) ? scope : undefined;
    // As in a browser, `a b` may match an `a` outside the scope. Only `> b` is relative, where a browser refuses it.
    return compile(selector, { adapter, xmlMode: !html, relativeSelector: /^\s*>/.test(selector) }, context);
  } catch (error) {
    throw new SyntaxError(`"${selector}" is not a valid selector: ${(error as Error).message}`);
  }
}

export function addQueries(): void {
  extend<Node>([Document, DocumentFragment, Element], {
    get children() {
      return keptList(this, "children", () => this.childNodes.filter(isElement));
    },
    querySelector(selector: unknown) {
      return find(this, matcher(selector, this));
    },
    querySelectorAll(selector: unknown) {
      return nodeList(findAll(this, matcher(selector, this)));
    },
    getElementsByTagName(name: string) {
      const upper = name.toUpperCase();
      const test: Test = (element) => name === "*" || element.tagName === (isHtmlElement(element) ? upper : name);
      return keptList(this, `<${name}>`, () => findAll(this, test));
    },
    getElementsByTagNameNS(namespace: string | null, name: string) {
      const inSpace: Test = (element) => namespace === "*" || element.namespaceURI === (namespace || null);
      return nodeList(findAll(this, (element) => inSpace(element) && (name === "*" || element.localName === name)));
    },
    getElementsByClassName(names: string) {
      const wanted = wordsOf(names);
      const test: Test = (element) => wanted.every((name) => wordsOf(element.getAttribute("class")).includes(name));
      return nodeList(wanted.length > 0 ? findAll(this, test) : []);
    },
  });
  extend<Node>([Document, DocumentFragment], {
    getElementById(id: unknown) {
      return find(this, (element) => element.getAttribute("id") === `${id}`);
    },
    getElementsByName(name: unknown) {
      return nodeList(findAll(this, (element) => element.getAttribute("name") === `${name}`));
    },
  });
  extend([Element], {
    matches(selector: unknown) {
      return matcher(selector, this)(this);
    },
    closest(selector: unknown) {
      const test = matcher(selector, this);
      if (test(this)) return this;
      let element = this.parentElement;
      while (element && !test(element)) element = element.parentElement;
      return element;
    },
  });
}
