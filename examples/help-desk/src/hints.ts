// CodeCall goes by these hints: a read is safe to repeat, and a destructive call can be held for approval.
export const READS = { readOnlyHint: true };
export const ADDS = { destructiveHint: false };
export const SETS = { destructiveHint: false, idempotentHint: true };
export const DESTROYS = { destructiveHint: true };
