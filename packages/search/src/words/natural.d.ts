/** Written by build.mjs. A language's tables are evaluated when its function is first called. */
export declare const languages: Readonly<
  Record<string, () => { stemmer: { stem(word: string): string }; stopWords: readonly string[] }>
>;
