import { createInterface } from "node:readline";
import type { Format } from "./output.js";

/** Where a person sees what they are asked about, if one is there to answer. */
export function terminalFor(output: Format): NodeJS.WriteStream | undefined {
  const streams = output === "text" ? [process.stdout, process.stderr] : [process.stderr];
  return process.stdin.isTTY ? streams.find((stream) => stream.isTTY) : undefined;
}

/** Anything but a yes is a no, and so are Ctrl-C and the end of input. */
export function confirm(question: string, output: NodeJS.WriteStream): Promise<boolean> {
  const lines = createInterface({ input: process.stdin, output });
  return new Promise((resolve) => {
    lines.once("close", () => resolve(false));
    lines.question(`${question} [y/N] `, (answer) => {
      resolve(/^y(es)?$/i.test(answer.trim()));
      lines.close();
    });
  });
}
