// HTML text to a tree, and back.
import * as parse5 from "parse5";
import { Document, unsafeAppendAttribute, unsafeCreateAttribute, unsafeCreateElement } from "slimdom";
import type { CharacterData, DocumentFragment, Element, Node } from "slimdom";

type Parsed = parse5.DefaultTreeAdapterTypes.ChildNode;

export const XHTML = parse5.html.NS.HTML;
export const htmlDocuments = new WeakSet<Node>();
const templates = new WeakMap<Node, DocumentFragment>();

export const isElement = (node: Node): node is Element => node.nodeType === 1;
export const inHtml = (node: Node): boolean => htmlDocuments.has(node.ownerDocument ?? node);
export const isHtmlElement = (element: Element): boolean => element.namespaceURI === XHTML && inHtml(element);

/** As in a browser's `DOMParser`, what `<noscript>` holds is markup. */
const OPTIONS = {
  scriptingEnabled: false,
  treeAdapter: {
    ...parse5.defaultTreeAdapter,
    createElement(name, namespace, attributes) {
      for (const { value } of attributes) flatten(value);
      return parse5.defaultTreeAdapter.createElement(name, namespace, attributes);
    },
    insertText: (parent, text) => parse5.defaultTreeAdapter.insertText(parent, flatten(text)),
  } satisfies typeof parse5.defaultTreeAdapter,
};

/** parse5 builds a string by characters, and V8 keeps an object for each of them until the string is read. */
function flatten(text: string): string {
  Number(text);
  return text;
}

export function parseHtml(text: string): Document {
  const document = new Document();
  htmlDocuments.add(document);
  adopt(parse5.parse(text, OPTIONS).childNodes, document, document);
  return document;
}

/** Parses `text` as the content of `context`, which decides what `<td>` or `<b>` means. */
export function parseHtmlIn(context: Element, text: string): DocumentFragment {
  const document = context.ownerDocument!;
  const fragment = document.createDocumentFragment();
  const parent = OPTIONS.treeAdapter.createElement(context.localName, context.namespaceURI as typeof XHTML, []);
  adopt(parse5.parseFragment(parent, text, OPTIONS).childNodes, fragment, document);
  return fragment;
}

/** Where an element's markup goes: a template's is apart from the tree. */
export function contentOf(element: Element): Element | DocumentFragment {
  if (element.localName !== "template" || !isHtmlElement(element)) return element;
  if (!templates.has(element)) templates.set(element, element.ownerDocument!.createDocumentFragment());
  return templates.get(element)!;
}

/** Takes parse5's tree apart as it goes, so that the two are never whole at once. A page may nest too deep to recurse. */
function adopt(nodes: Parsed[], root: Node, document: Document): void {
  const pending: [Parsed[], Node][] = [[nodes, root]];
  for (let next; (next = pending.pop());) {
    const [children, parent] = next;
    for (const child of children.splice(0)) {
      const node = parent.appendChild(convert(child, document));
      if ("tagName" in child)
        pending.push([("content" in child ? child.content : child).childNodes, contentOf(node as Element)]);
    }
  }
}

function convert(node: Parsed, document: Document): Node {
  if ("value" in node) return document.createTextNode(node.value);
  if ("data" in node) return document.createComment(node.data);
  if ("publicId" in node) {
    return Object.assign(document.implementation.createDocumentType("html", node.publicId, node.systemId), {
      name: node.name,
    });
  }
  // HTML allows names that XML does not, such as `@click`, and only these functions take them.
  const element = unsafeCreateElement(document, node.tagName, node.namespaceURI);
  for (const { namespace, prefix, name, value } of node.attrs) {
    unsafeAppendAttribute(unsafeCreateAttribute(namespace ?? null, prefix || null, name, value, element), element);
  }
  return element;
}

/** The part of a tree adapter that parse5 writes HTML with. */
const treeAdapter = {
  getAttrList: (element: Element) => element.attributes.map(({ name, value }) => ({ name, value })),
  getChildNodes: (node: Node) => node.childNodes,
  getCommentNodeContent: (node: CharacterData) => node.data,
  getDocumentTypeNodeName: (node: Node) => node.nodeName,
  getNamespaceURI: (element: Element) => element.namespaceURI,
  getParentNode: (node: Node) => node.parentNode,
  getTagName: (element: Element) => element.localName,
  getTemplateContent: contentOf,
  getTextNodeContent: (node: CharacterData) => node.data,
  isCommentNode: (node: Node) => node.nodeType === 8,
  isDocumentTypeNode: (node: Node) => node.nodeType === 10,
  isElementNode: isElement,
  isTextNode: (node: Node) => node.nodeType === 3,
} as unknown as parse5.TreeAdapter;

export const innerHtml = (node: Node): string => parse5.serialize(node, { treeAdapter, scriptingEnabled: false });
export const outerHtml = (node: Node): string => parse5.serializeOuter(node, { treeAdapter, scriptingEnabled: false });
