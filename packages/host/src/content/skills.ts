import { z } from "zod";
import { readFileBytes } from "#host/platform";
import { callback, check, nameOf, text } from "../declare/declarations.js";
import { FunctionTool, type ToolDeclaration, toolMetadataOf } from "../declare/tool.js";
import { messageOf } from "../errors.js";
import { type Home, type Owner, describeOwner } from "../tools/entry.js";
import { type ResourceDeclaration, resource } from "./resources.js";

export interface SkillMetadata {
  /** Kebab-case, up to 64 characters. */
  name: string;
  /** Up to 1,024 characters. */
  description: string;
  /**
   * Markdown. A file is read when the server starts, and a URL when the skill is first read. A relative path is looked
   * for beside the declaring module, then in the working directory.
   */
  instructions: string | { file: string | URL } | { url: string };
  tools?: readonly (string | { name: string } | ToolDeclaration)[];
  tags?: readonly string[];
  referencedOperations?: readonly { spec: string; operationId: string }[];
  /** Leaves it out of every listing and search. Its URI can still be read. */
  hideFromDiscovery?: boolean;
}

/** A skill as one server holds it. */
export interface SkillEntry {
  readonly name: string;
  readonly description: string;
  readonly tags: readonly string[];
  /** The names of the tools that it uses. */
  readonly tools: readonly string[];
  readonly referencedOperations: readonly { spec: string; operationId: string }[];
  /** Whether it calls something. Any other skill is knowledge. */
  readonly executable: boolean;
  /** `skill://<name>/SKILL.md` */
  readonly uri: string;
  readonly owner: Owner;
  readonly appId: string | undefined;
  readonly metadata: SkillMetadata;
}

export class Skill {
  readonly metadata: SkillMetadata;
  /** The stack frame that declared it, which tells where a relative `file` is. */
  readonly declaredAt: string | undefined;

  constructor(metadata: SkillMetadata, declaredAt: string | undefined) {
    this.metadata = metadata;
    this.declaredAt = declaredAt;
  }
}

const skillSchema = z.strictObject({
  name: z
    .string()
    .max(64)
    .regex(/^[a-z0-9]+(-[a-z0-9]+)*$/, "Expected kebab-case"),
  description: text.max(1024),
  instructions: z.union([
    text,
    z.strictObject({ file: z.union([text, z.instanceof(URL)]) }),
    z.strictObject({ url: z.url({ protocol: /^https?$/ }) }),
  ]),
  tools: z.array(z.union([text, callback, z.instanceof(FunctionTool), z.object({ name: text })])).optional(),
  tags: z.array(z.string()).optional(),
  referencedOperations: z.array(z.object({ spec: text, operationId: text })).optional(),
  hideFromDiscovery: z.boolean().optional(),
});

/** Declares instructions that a model can find and read, at `skill://<name>/SKILL.md`. */
export function skill(metadata: SkillMetadata): Skill {
  check(skillSchema, metadata, `skill "${metadata?.name}"`);
  return new Skill(metadata, typeof metadata.instructions === "object" ? new Error().stack?.split("\n")[2] : undefined);
}

const FETCH_TIMEOUT_MS = 10_000;

export class SkillTable {
  readonly #byName = new Map<string, { entry: SkillEntry; instructions: () => Promise<string> }>();
  readonly #discoverable: SkillEntry[] = [];

  async add(declared: Skill, { owner, appId }: Home): Promise<void> {
    if (!(declared instanceof Skill)) {
      throw new TypeError(`${describeOwner(owner)} lists ${nameOf(declared)}, which is not declared with skill()`);
    }
    const { metadata } = declared;
    const { name, description, tags = [], referencedOperations = [] } = metadata;
    // Apps may share a skill.
    if (this.#byName.get(name)?.entry.metadata === metadata) return;
    if (this.#byName.has(name)) throw new Error(`Two skills are named "${name}"`);
    const tools = (metadata.tools ?? []).map((tool) => toolName(tool, name));
    const executable = tools.length > 0 || referencedOperations.length > 0;
    const uri = `skill://${name}/SKILL.md`;
    const entry = { name, description, tags, tools, referencedOperations, executable, uri, owner, appId, metadata };
    this.#byName.set(name, { entry, instructions: await instructionsOf(declared) });
    if (!metadata.hideFromDiscovery) this.#discoverable.push(entry);
  }

  list(): readonly SkillEntry[] {
    return this.#discoverable;
  }

  resources(): { declaration: ResourceDeclaration; listed: boolean }[] {
    const index = resource({
      name: "skills",
      uri: "skill://index.json",
      description: "The skills of this server",
      mimeType: "application/json",
    })(() => ({
      skills: this.#discoverable.map(({ name, description, uri }) => ({
        name,
        type: "skill-md",
        description,
        url: uri,
      })),
    }));
    const pages = [...this.#byName.values()].map(({ entry: { name, description, uri, metadata }, instructions }) => ({
      // A JSON string is a YAML string too, whatever characters it holds.
      declaration: resource({ name, uri, description, mimeType: "text/markdown" })(
        async () => `---\nname: ${name}\ndescription: ${JSON.stringify(description)}\n---\n\n${await instructions()}`,
      ),
      listed: !metadata.hideFromDiscovery,
    }));
    return [{ declaration: index, listed: this.#discoverable.length > 0 }, ...pages];
  }
}

function toolName(tool: NonNullable<SkillMetadata["tools"]>[number], skillName: string): string {
  if (typeof tool === "string") return tool;
  if (typeof tool === "object" && !(tool instanceof FunctionTool)) return tool.name;
  const { id, name } = toolMetadataOf(tool as ToolDeclaration, `The skill "${skillName}"`);
  return id ?? name;
}

async function instructionsOf({ metadata: { name, instructions }, declaredAt }: Skill): Promise<() => Promise<string>> {
  if (typeof instructions === "string") return async () => instructions;
  const unreadable = (cause: unknown): never => {
    throw new Error(`The instructions of skill "${name}" cannot be read: ${messageOf(cause)}`, { cause });
  };
  if ("file" in instructions) {
    const body = await markdownBody(await readFileBytes(instructions.file, declaredAt).catch(unreadable));
    return async () => body;
  }
  let body: string | undefined;
  return async () => (body ??= await markdownBody(await download(instructions.url).catch(unreadable)));
}

async function download(url: string): Promise<Uint8Array> {
  const response = await fetch(url, { signal: AbortSignal.timeout(FETCH_TIMEOUT_MS) });
  if (!response.ok) throw new Error(`HTTP ${response.status}`);
  return new Uint8Array(await response.arrayBuffer());
}

/** Decodes by the byte-order mark, and drops the file's own front matter, since the resource gets the skill's. */
async function markdownBody(bytes: Uint8Array): Promise<string> {
  const { legacyHookDecode } = await import("@exodus/bytes/encoding-lite.js");
  return legacyHookDecode(bytes).replace(/^---\r?\n[\w-]+:[^]*?\n---(\r?\n)+/, "");
}
