import { TabList } from "#ui/tab-list.tsx";
import type { JSX } from "preact";
import { TABS, tab as selected, type Tab } from "../state/tab.ts";
import { CallTab } from "./call-tab.tsx";
import { CapabilitiesTab } from "./capabilities-tab.tsx";
import { DraftsTab } from "./drafts-tab.tsx";
import { Masthead } from "./masthead.tsx";
import { Notices } from "./notices.tsx";
import { QuestionDialog } from "./question-dialog.tsx";
import { ServerTab } from "./server-tab.tsx";
import { Switches } from "./switches.tsx";

export function Page(): JSX.Element {
  const tab = selected.value;
  // Every panel stays mounted, so that an editor keeps its undo history.
  const panels: Record<Tab, JSX.Element> = {
    Server: <ServerTab shown={tab === "Server"} />,
    Capabilities: <CapabilitiesTab shown={tab === "Capabilities"} />,
    Call: <CallTab />,
    Drafts: <DraftsTab shown={tab === "Drafts"} />,
  };
  return (
    <>
      <header class="top">
        <Masthead />
        <div class="toolbar">
          <TabList label="Playground" tabs={TABS} selected={tab} onSelect={(name) => (selected.value = name)} />
          <Switches />
        </div>
      </header>
      <main>
        <Notices />
        {TABS.map((name) => (
          <div key={name} role="tabpanel" id={`panel-${name}`} aria-labelledby={`tab-${name}`} hidden={name !== tab}>
            {panels[name]}
          </div>
        ))}
      </main>
      <QuestionDialog />
    </>
  );
}
