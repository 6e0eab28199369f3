// The SDK keeps an approval under its call's id, which the model chooses and may repeat with another ticket.
import { RunContext } from "@openai/agents";

/** Whether the app's SDK refuses an approved id for other arguments, as it does from 0.15. It does not tell its version. */
export function refusesRepeatedCallIds(): boolean {
  const [trial, agent] = [new RunContext(), { name: "trial" }];
  const approve = (ticket: string): void => {
    const rawItem = { type: "function_call", name: "trial", callId: "1", arguments: JSON.stringify({ ticket }) };
    trial.approveTool({ agent, name: "trial", toolName: "trial", rawItem });
  };
  approve("first");
  try {
    approve("second");
    return false;
  } catch {
    return true; // This is the refusal.
  }
}
