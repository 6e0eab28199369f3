import { spawn } from "node:child_process";

/**
 * Opens an http or https address, which may come from a server, as one argument and with no shell. A failure is not
 * reported: the address has been printed.
 */
export function openBrowser(url: string): void {
  const [command, ...args] = opener(process.env);
  if (!command || !/^https?:\/\//.test(url)) return;
  spawn(command, [...args, url], { detached: true, stdio: "ignore" })
    .on("error", () => undefined)
    .unref();
}

function opener({ BROWSER, SSH_CONNECTION, DISPLAY, WAYLAND_DISPLAY, WSL_DISTRO_NAME }: NodeJS.ProcessEnv): string[] {
  // An editor's remote terminal sets it to a program that opens the browser on the user's own machine.
  if (BROWSER) return [BROWSER];
  if (process.platform === "win32" || WSL_DISTRO_NAME)
    return SSH_CONNECTION ? [] : ["rundll32.exe", "url.dll,FileProtocolHandler"];
  if (process.platform === "darwin") return SSH_CONNECTION ? [] : ["open"];
  return DISPLAY || WAYLAND_DISPLAY ? ["xdg-open"] : [];
}
