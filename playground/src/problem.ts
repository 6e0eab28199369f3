/** Lines count from 1, and columns from 0. */
export interface Place {
  readonly line: number;
  readonly column?: number;
}

/** Something that an editor marks. */
export interface Problem extends Place {
  readonly severity: "error" | "warning";
  readonly message: string;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
