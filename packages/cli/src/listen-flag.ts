import { ConfigError, parseListen, type Listen } from "#gateway";

export function listenFlag(flag: string, text: string | undefined): Listen | undefined {
  if (text === undefined) return undefined;
  const listen = parseListen(text);
  if (!listen) throw new ConfigError(`${flag} takes a host and a port, such as 127.0.0.1:8080`);
  return listen;
}
