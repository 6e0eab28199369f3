/** Something to send to each meta-tool but execute, by the last part of its name. */
export const SAMPLE_ARGUMENTS: Readonly<Record<string, object>> = {
  search: { queries: ["close a ticket", "pay a customer back"], topK: 3 },
  describe: { toolNames: ["list_tickets", "get_customer"] },
  invoke: { tool: "get_ticket", input: { id: "T-7" } },
  searchSkills: { queries: ["charged twice"] },
  searchKnowledge: { queries: ["refund rules"] },
};
