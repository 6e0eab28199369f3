import { tool, z, type SkillEntry, type ToolDeclaration } from "codecall/host";
import { queryFields, rank, type Warning } from "../catalogue/rank.js";
import { metaToolIdentity } from "../policy/meta-tools.js";
import { Runtime } from "../runtime.js";
import { LIST, READ_ONLY, outline } from "./listing.js";

const KINDS = [
  {
    name: "searchSkills",
    executable: true,
    description: "Find skills: guides to tasks that use tools.",
    list: "skills",
    total: "totalExecutableSkills",
    found: "executable skills",
    excluded: "skills",
  },
  {
    name: "searchKnowledge",
    executable: false,
    description: "Find knowledge: policies and reference notes.",
    list: "knowledge",
    total: "totalKnowledgeSkills",
    found: "knowledge skills",
    excluded: "knowledge skills",
  },
] as const;

export function skillSearchTools(): ToolDeclaration[] {
  return KINDS.map((kind) =>
    tool({
      ...metaToolIdentity(kind.name),
      description: `${kind.description} Read one at skill://<name>/SKILL.md.`,
      inputSchema: {
        ...queryFields(5),
        tags: z.array(z.string().min(1).max(64)).max(16).optional(),
        excludeSkillNames: z.array(z.string()).max(50).optional(),
      },
      rawOutputSchema: outline({ [kind.list]: LIST, warnings: LIST, [kind.total]: { type: "number" } }),
      annotations: READ_ONLY,
    })(async (input, context) => {
      const runtime = context.get(Runtime);
      const { queries, tags = [], excludeSkillNames = [] } = input;
      return runtime.cache.answer(context, await runtime.policy.accessFor(context), async () => {
        const skills = context.scope.skills.list().filter((skill) => skill.executable === kind.executable);
        const accept = (skill: SkillEntry): boolean =>
          skill.executable === kind.executable &&
          !excludeSkillNames.includes(skill.name) &&
          (tags.length === 0 || tags.some((tag) => skill.tags.includes(tag)));
        const noResults = (): string => {
          const where = tags.length > 0 ? ` with tags: ${tags.join(", ")}` : "";
          return `No ${kind.found} found for queries: ${queries.join(", ")}${where}`;
        };
        const pool = runtime.settings.limits.assists ? undefined : skills;
        const { matches, warnings, degraded } = await rank(runtime.catalogue.skills(), input, accept, noResults, pool);
        const missing = excludeSkillNames.filter((name) => !skills.some((skill) => skill.name === name));
        const message = `Excluded ${kind.excluded} not found: ${missing.join(", ")}`;
        const unknown: Warning[] =
          missing.length > 0 ? [{ type: "excluded_skill_not_found", message, affectedSkills: missing }] : [];
        const found = matches.map(({ key: skill, ...match }) => ({
          name: skill.name,
          description: skill.description,
          tags: skill.tags,
          ...(kind.executable && { tools: skill.tools, operations: skill.referencedOperations }),
          ...match,
          source: "local",
        }));
        return {
          answer: { [kind.list]: found, warnings: [...unknown, ...warnings], [kind.total]: skills.length },
          lasting: !degraded,
        };
      });
    }),
  );
}
