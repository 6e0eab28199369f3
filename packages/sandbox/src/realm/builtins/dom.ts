// slimdom is the tree and the XML parser, parse5 the HTML parser, and css-select the selector engine. The files in
// dom/ join them, and add what a browser has beyond the DOM standard's core.
import { parseXmlDocument, type Document } from "slimdom";
import { addHtmlMembers } from "./dom/html-members.js";
import { parseHtml } from "./dom/html.js";
import { addQueries } from "./dom/queries.js";
import { requireText } from "./parsing.js";

export { Node, XMLSerializer } from "slimdom";

addQueries();
addHtmlMembers();

export class DOMParser {
  parseFromString(input: unknown, type: unknown): Document {
    const text = requireText(input, "parseFromString").replace(/^\ufeff/, "");
    if (type === "text/html") return parseHtml(text);
    if (typeof type === "string" && /^\w+\/([\w.-]+\+)?xml$/.test(type)) return parseXml(text);
    throw new TypeError('parseFromString needs "text/html" or "text/xml" as its second argument');
  }
}

/** A browser returns a document that describes the error, in which a script would simply find none of its data. */
function parseXml(text: string): Document {
  try {
    return parseXmlDocument(text.replace(/^\s+(?=<\?xml\s)/, ""));
  } catch (error) {
    // Anything else is the engine's: a full stack, or no memory.
    if (!(error instanceof Error) || error.name !== "Error") throw error;
    // After the problem and its position comes the whole line, which may be the whole document.
    const [problem, position = ""] = error.message.split("\n", 2);
    throw new SyntaxError(`The XML is not well-formed: ${problem!.slice(0, 300)}. ${position.replace(/:$/, "")}`);
  }
}
