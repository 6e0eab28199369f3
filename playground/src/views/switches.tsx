import { useComputed } from "@preact/signals";
import type { JSX } from "preact";
import { MODE, PRESET, readSwitch, writeSwitch, type Switch } from "../compile/switches.ts";
import { draft, edit } from "../state/draft.ts";
import { restartServer, server } from "../state/server.ts";

export function Switches(): JSX.Element {
  return (
    <div class="switches">
      <Select option={MODE} />
      <Select option={PRESET} />
    </div>
  );
}

/** Undefined when the source computes the option, or gives it a value that does not exist. */
export function useSwitch(option: Switch): string | undefined {
  const source = useComputed(() => draft.value.source);
  const value = useComputed(() => readSwitch(source.value, option)).value;
  return value !== undefined && Object.hasOwn(option.values, value) ? value : undefined;
}

function Select({ option }: { option: Switch }): JSX.Element {
  const value = useSwitch(option);
  function choose(chosen: string): void {
    edit({ source: writeSwitch(draft.value.source, option, chosen) });
    if (server.value.phase !== "held") restartServer();
  }
  return (
    <div class="switch">
      <label for={`switch-${option.label}`}>{option.label}</label>
      <select
        id={`switch-${option.label}`}
        value={value ?? ""}
        disabled={value === undefined}
        onChange={(event) => choose(event.currentTarget.value)}
      >
        {value === undefined && <option value="">set in code</option>}
        {Object.keys(option.values).map((name) => (
          <option key={name}>{name}</option>
        ))}
      </select>
    </div>
  );
}
