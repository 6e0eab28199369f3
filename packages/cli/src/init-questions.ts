import type { FoundServer, Place } from "#gateway/setup";
import { confirm, groupMultiselect, isCancel } from "@clack/prompts";
import { titleOf } from "./init-text.js";
import { printable } from "./output.js";

/** All are chosen at first. Ctrl-C chooses none. */
export async function chooseServers(
  places: readonly Place[],
  offered: readonly FoundServer[],
  output: NodeJS.WriteStream,
): Promise<FoundServer[]> {
  const groups = places.map((place) => {
    const options = offered.flatMap((server, value) =>
      place.servers.includes(server) ? [{ value, label: printable(server.name) }] : [],
    );
    return [printable(titleOf(place)), options] as const;
  });
  const answer = await groupMultiselect({
    message: "Which servers should move behind the gateway?",
    options: Object.fromEntries(groups.filter(([, options]) => options.length > 0)),
    initialValues: [...offered.keys()],
    required: false,
    output,
  });
  return isCancel(answer) ? [] : offered.filter((_, index) => answer.includes(index));
}

export async function agrees(message: string, output: NodeJS.WriteStream): Promise<boolean> {
  return (await confirm({ message, initialValue: false, output })) === true;
}
