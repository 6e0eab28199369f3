import { Brand } from "#ui/brand.tsx";
import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import { messageOf } from "../problem.ts";
import { createLink, linkProblem } from "../state/link.ts";
import { restartServer, server, type ServerState } from "../state/server.ts";

const PHASES: Record<ServerState["phase"], string> = {
  held: "Not started",
  starting: "Starting",
  ready: "Running",
  failed: "Stopped",
};

export function Masthead(): JSX.Element {
  const { phase } = server.value;
  return (
    <div class="masthead">
      <Brand name="Playground" />
      <p class="tagline">Many tools behind one script. The whole server runs in this tab.</p>
      <p class={`phase ${phase}`} role="status" aria-label="Server">
        <span>{PHASES[phase]}</span>
      </p>
      <button type="button" onClick={restartServer}>
        {phase === "held" ? "Start" : "Restart"}
      </button>
      <ShareButton />
    </div>
  );
}

function ShareButton(): JSX.Element {
  const [outcome, setOutcome] = useState<string>();
  useEffect(() => {
    const timer = outcome === undefined ? undefined : setTimeout(() => setOutcome(undefined), 4000);
    return () => clearTimeout(timer);
  }, [outcome]);

  async function share(): Promise<void> {
    try {
      const link = await createLink();
      // A page that is not served securely has no clipboard, and a visitor may deny it.
      const copying = navigator.clipboard?.writeText(link).then(() => true);
      setOutcome((await copying?.catch(() => false)) ? "Link copied" : "The link is in the address bar");
    } catch (error) {
      linkProblem.value = messageOf(error);
    }
  }

  return (
    <div class="share">
      <button type="button" onClick={share}>
        Share
      </button>
      <p class="toast" role="status" aria-label="Share link">
        {outcome}
      </p>
    </div>
  );
}
