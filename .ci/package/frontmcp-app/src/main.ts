// Written as a FrontMCP app is. Only the two imports are CodeCall's.
import { CodeCallPlugin } from "codecall";
import {
  App,
  FrontMcp,
  LogLevel,
  Prompt,
  PromptContext,
  Provider,
  ProviderScope,
  Resource,
  ResourceContext,
  Tool,
  ToolContext,
  z,
} from "codecall/host";

@Provider({ name: "Shelf", scope: ProviderScope.GLOBAL })
class Shelf {
  readonly books = [
    { title: "Tides", lent: false },
    { title: "Moss", lent: true },
  ];
}

@Tool({ name: "books:list", description: "List the library's books", inputSchema: { lent: z.boolean().optional() } })
class ListBooks extends ToolContext {
  async execute({ lent }: { lent?: boolean }) {
    return { books: this.get(Shelf).books.filter((book) => lent === undefined || book.lent === lent) };
  }
}

@Tool({
  name: "books:add",
  description: "Add a book to the library",
  inputSchema: { title: z.string() },
  outputSchema: z.object({ count: z.number() }),
})
class AddBook extends ToolContext {
  async execute({ title }: { title: string }) {
    return { count: this.get(Shelf).books.push({ title, lent: false }) };
  }
}

@Resource({ name: "books", uri: "library://books", mimeType: "application/json" })
class Books extends ResourceContext {
  async execute() {
    return { books: this.get(Shelf).books };
  }
}

@Prompt({ name: "recommend", arguments: [{ name: "topic", required: true }] })
class Recommend extends PromptContext {
  async execute({ topic }: Record<string, string>) {
    return { messages: [{ role: "user", content: { type: "text", text: `Recommend a book on ${topic}.` } }] };
  }
}

@App({
  name: "Library",
  providers: [Shelf],
  tools: [ListBooks, AddBook],
  resources: [Books],
  prompts: [Recommend],
  plugins: [CodeCallPlugin.init({ mode: "codecall_only", topK: 5 })],
})
class Library {}

@FrontMcp({
  info: { name: "Library", version: "0.1.0" },
  apps: [Library],
  logging: { level: LogLevel.Warn },
  http: { port: 3013 },
  auth: { mode: "public" },
  transport: { protocol: { json: true, legacy: true, strictSession: false } },
})
export default class Server {}
