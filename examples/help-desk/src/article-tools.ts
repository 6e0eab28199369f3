import { tool, z } from "codecall/host";
import { ADDS, DESTROYS, READS, SETS } from "./hints.js";
import { Records } from "./records.js";

const id = z.string().describe("An article's id, such as A-1");
const body = z.string().describe("Markdown");

export const articleTools = [
  tool({
    name: "list_articles",
    description: "List the titles in the help centre",
    inputSchema: {},
    annotations: READS,
  })((_, context) => ({
    articles: context
      .get(Records)
      .articles.where()
      .map(({ id, title }) => ({ id, title })),
  })),
  tool({ name: "get_article", description: "Read a help centre article", inputSchema: { id }, annotations: READS })(
    ({ id }, context) => context.get(Records).articles.get(id),
  ),
  tool({
    name: "publish_article",
    description: "Publish a new help centre article",
    inputSchema: { title: z.string(), body },
    annotations: ADDS,
  })((fields, context) => context.get(Records).articles.add(fields)),
  tool({
    name: "edit_article",
    description: "Rewrite the text of a help centre article",
    inputSchema: { id, body },
    annotations: SETS,
  })(({ id, body }, context) => context.get(Records).articles.change(id, { body })),
  tool({
    name: "delete_article",
    description: "Take an article out of the help centre",
    inputSchema: { id },
    annotations: DESTROYS,
  })(({ id }, context) => context.get(Records).articles.remove(id)),
];
