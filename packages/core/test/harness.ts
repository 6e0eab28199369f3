import { createCodeCall } from "codecall/core";
import { afterAll, onTestFinished } from "vitest";

export const READ = { annotations: { readOnlyHint: true } };

async function open({ engine, ...options }: any) {
  const events: any[] = [];
  const logs: any[] = [];
  const keep = (message, fields) => logs.push({ message, ...fields });
  const codeCall: any = await createCodeCall({
    onAudit: (event) => events.push(event),
    logging: { logger: { debug: keep, info: keep, warn: keep, error: keep } },
    ...options,
    sandbox: { engine, ...options.sandbox },
  });
  return {
    codeCall,
    events,
    logs,
    execute: (script, input = {}, request?) => codeCall.execute({ script, ...input }, request),
    invoke: (tool, input = {}, request?) => codeCall.invoke({ tool, input }, request),
  };
}

/** An engine for one test. */
export async function start(options) {
  const opened = await open(options);
  onTestFinished(() => opened.codeCall.close());
  return opened;
}

/** An engine that the tests of one block share. It starts on first use. */
export function shared(options) {
  let opening: ReturnType<typeof open> | undefined;
  afterAll(async () => (await opening)?.codeCall.close());
  return () => (opening ??= open(options));
}

export const failureOf = (starting) =>
  starting.then(
    (codeCall) => codeCall.close().then(() => "It started"),
    (error) => error,
  );
