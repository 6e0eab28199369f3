import { useEffect, useState } from "preact/hooks";
import { countTokens } from "../tokens/count.ts";

/** The tokens in a value's JSON, once they have been counted. */
export function useTokens(value: object | undefined): number | "failed" | undefined {
  const [last, setLast] = useState<{ value: object; count: number | "failed" }>();
  useEffect(() => {
    if (!value) return;
    countTokens(value).then(
      (count) => setLast({ value, count }),
      () => setLast({ value, count: "failed" }),
    );
  }, [value]);
  return last?.value === value ? last?.count : undefined;
}
