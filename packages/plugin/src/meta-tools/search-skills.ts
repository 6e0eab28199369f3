import { LIST, READ_ONLY, outline, queryFields, rank, type SearchWarning } from "#core/plugin";
import { z, type SkillEntry, type ToolDeclaration } from "codecall/host";
import { declareMetaTool, markCached } from "./declare.js";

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

export const SKILL_TOOL_NAMES: readonly string[] = KINDS.map(({ name }) => name);

export function skillSearchTools(): ToolDeclaration[] {
  return KINDS.map((kind) =>
    declareMetaTool(
      kind.name,
      {
        description: `${kind.description} Read one at skill://<name>/SKILL.md.`,
        inputSchema: z.object({
          ...queryFields(5),
          tags: z.array(z.string().min(1).max(64)).max(16).optional(),
          excludeSkillNames: z.array(z.string()).max(50).optional(),
        }),
        outputSchema: outline({ [kind.list]: LIST, warnings: LIST, [kind.total]: { type: "number" } }),
        annotations: READ_ONLY,
      },
      async (hosted, input, context) => {
        const { cache, policy, settings } = hosted.engine;
        const { queries, tags = [], excludeSkillNames = [] } = input;
        const access = await policy.accessFor({ context });
        const answer = await cache.answer(context.caller, access, [kind.name, input], async () => {
          const skills = context.scope.skills.list().filter((skill) => skill.executable === kind.executable);
          const accept = (skill: SkillEntry): boolean =>
            skill.executable === kind.executable &&
            !excludeSkillNames.includes(skill.name) &&
            (tags.length === 0 || tags.some((tag) => skill.tags.includes(tag)));
          const noResults = (): string => {
            const where = tags.length > 0 ? ` with tags: ${tags.join(", ")}` : "";
            return `No ${kind.found} found for queries: ${queries.join(", ")}${where}`;
          };
          const pool = settings.profile.features.conciseSearch ? undefined : skills;
          const { matches, warnings, degraded } = await rank(hosted.skills, input, accept, noResults, pool);
          const missing = excludeSkillNames.filter((name) => !skills.some((skill) => skill.name === name));
          const message = `Excluded ${kind.excluded} not found: ${missing.join(", ")}`;
          const unknown: SearchWarning[] =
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
        return markCached(answer);
      },
    ),
  );
}
