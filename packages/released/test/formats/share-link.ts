/** What a release's share link holds. */
export const DRAFT = {
  source: 'import { CodeCallPlugin } from "codecall";\n\nexport default { greeting: "grüße 👋" };\n',
  tool: "/close_ticket",
  script: 'return (await callTool("act", {})).greeting + " 世界";',
  fields: { allowedTools: '["act"]' },
  args: { search: '{ "queries": ["close a ticket"] }', "/close_ticket": '{ "id": "T-1" }' },
};
