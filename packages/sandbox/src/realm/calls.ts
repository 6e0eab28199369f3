/** What a realm's runtime can ask of its engine. `settle` records the ending, and `halt` also stops the realm. */
export const Call = { request: 0, notice: 1, settle: 2, halt: 3 } as const;

/** What an engine can ask of a realm's runtime. */
export const Entry = { start: 0, launch: 1, deliver: 2 } as const;
