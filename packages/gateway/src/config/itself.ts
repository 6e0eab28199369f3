/** `codecall stdio`, also behind npx, a shell or node. */
export function startsGateway(words: readonly string[]): boolean {
  const program = /(^|[\s/\\])(codecall(@\S+|\.cmd|\.exe)?|dist[/\\]cli[/\\]src[/\\]main\.js)"?\s(.*\s)?stdio(\s|$)/i;
  // A folder called codecall among another server's arguments is not the program.
  const launcher =
    /(^|[/\\])(codecall|npx|npm|pnpm|pnpx|yarn|bunx?|node(js|-?\d+)?|cmd|sh|bash|zsh|env)(\.cmd|\.exe)?$/i;
  return launcher.test(words[0] ?? "") && program.test(words.join(" "));
}
