import { decodeText } from "../../text.js";
import { decodeWindows1252, readBytes, type ConfigDocument } from "../document.js";
import { JsonDocument } from "./json.js";
import { TomlDocument } from "./toml.js";
import { YamlDocument } from "./yaml.js";

/** The text decides before the name does, since people copy a client's file to `mcp_config.json`. Throws a `ConfigError`. */
export function openDocument(file: string, bytes: Uint8Array = readBytes(file)): ConfigDocument {
  const text = decodeText(bytes) ?? decodeWindows1252(bytes);
  if (/^\s*[{/]/.test(text)) return new JsonDocument(file, bytes);
  if (/\.toml$/i.test(file)) return new TomlDocument(file, bytes);
  if (/\.ya?ml$/i.test(file)) return new YamlDocument(file, bytes);
  if (/^[ \t]*\[(mcp_servers|mcpServers)[.\]]/m.test(text)) return new TomlDocument(file, bytes);
  if (/^(extensions|mcpServers|servers):[ \t]*(#.*)?$/m.test(text)) return new YamlDocument(file, bytes);
  return new JsonDocument(file, bytes);
}
