import { dirname, join } from "node:path";
import { appFolder, withSideFiles, type Dialect } from "./dialect.js";

export const vscode: Dialect = {
  client: "VS Code",
  path: /\/(\.vscode|(Code( - Insiders)?|VSCodium)\/User(\/profiles\/[^/]+)?)\/(mcp|settings)\.json$/,
  restrict(server, reading) {
    const { project, document } = reading;
    const folder = server.project ? join(appFolder(reading), "Code", "User") : dirname(document.file);
    const files = [project && join(project, ".vscode", "settings.json"), join(folder, "settings.json")];
    for (const settings of withSideFiles(reading, ...files)) {
      const access = settings.at(["chat.mcp.access"]);
      if (access === "none") server.switchOff(settings, ["chat.mcp.access"]);
      if (access === undefined && settings.at(["chat.mcp.enabled"]) === false)
        server.switchOff(settings, ["chat.mcp.enabled"]);
      if (access === "registry" && !server.fields.gallery) server.switchOff(settings, ["chat.mcp.access"]);
    }
  },
};
