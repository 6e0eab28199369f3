import type { InputCheck, Tool } from "codecall/core";
import { PublicMcpError, type ToolContext } from "codecall/host";
import { SourceError, failureOfError } from "./failures.js";
import { entryOf } from "./host-tool.js";
import type { MountedSource } from "./mounted-source.js";

type Input = Record<string, unknown>;

/** What the tool's own parser, or its source, makes of the arguments. The tool is not run. */
export async function checkHostInput(
  tool: Tool,
  input: Input,
  { metaTool, signal, mounted }: { metaTool: ToolContext; signal: AbortSignal; mounted: readonly MountedSource[] },
): Promise<InputCheck> {
  const entry = entryOf(tool);
  const askSource = async (args: Input): Promise<InputCheck> =>
    (await Promise.all(mounted.map((each) => each.checkInput(entry, args, metaTool)))).find(Boolean);
  const parsed = await entry.inputParser?.safeParseAsync(structuredClone(input));
  if (parsed?.success) return { input: parsed.data as Input };
  const checked = parsed ? undefined : await askSource(input);
  if (!parsed && !(checked && "kind" in checked)) return checked;

  // A hook may supply what is missing, so only the flow can tell. It is stopped before `execute`.
  let mended: Input | undefined;
  const onValidated = (args: Input): never => {
    mended = args;
    throw checked && "kind" in checked && JSON.stringify(args) === JSON.stringify(input)
      ? new SourceError(checked)
      : new PublicMcpError("The call waits for a person's approval", "APPROVAL_PENDING");
  };
  try {
    await metaTool.callTool(entry, structuredClone(input), { signal, detached: true, onValidated });
  } catch (error) {
    if (!mended || error instanceof SourceError) return failureOfError(error, { tool, input });
  }
  // What a hook has added may be a secret, so it is not shown.
  const again = mended && (await askSource(mended));
  return again && "kind" in again ? failureOfError(new SourceError(again)) : undefined;
}
