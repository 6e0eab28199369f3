import {
  createNoopMeter,
  metrics,
  type Counter,
  type Histogram,
  type Meter,
  type MeterProvider,
} from "@opentelemetry/api";
import type { Sandbox } from "#sandbox";

export const SCOPE_NAME = "codecall";

export interface Instruments {
  readonly requests: Histogram;
  readonly toolCalls: Histogram;
  readonly breaches: Counter;
}

/** The SDK's default buckets are made for milliseconds. */
const SECONDS = [0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120, 600];
const POOL = {
  active: { unit: "{script}", description: "Scripts that are running" },
  queued: { unit: "{script}", description: "Scripts that wait for a slot" },
  waiting: { unit: "{script}", description: "Scripts that are parked on their calls" },
  idle: { unit: "{executor}", description: "Warm children or workers" },
} as const;

/** Those of every server in the process, which share one set of instruments. */
const sandboxes = new Set<Sandbox>();
let bound: { provider: MeterProvider; instruments: Instruments | undefined } | undefined;

/** Undefined while no SDK is registered. An instrument made before that would stay silent, so each use looks again. */
export function instruments(): Instruments | undefined {
  const provider = metrics.getMeterProvider();
  if (bound?.provider !== provider) {
    const meter = provider.getMeter(SCOPE_NAME);
    bound = { provider, instruments: meter === createNoopMeter() ? undefined : createInstruments(meter) };
  }
  return bound.instruments;
}

/** Returns the function that stops it. */
export function observeSandbox(sandbox: Sandbox): () => void {
  sandboxes.add(sandbox);
  instruments();
  return () => void sandboxes.delete(sandbox);
}

function createInstruments(meter: Meter): Instruments {
  for (const state of Object.keys(POOL) as (keyof typeof POOL)[]) {
    meter.createObservableUpDownCounter(`codecall.sandbox.${state}`, POOL[state]).addCallback((result) => {
      result.observe([...sandboxes].reduce((sum, sandbox) => sum + sandbox.stats()[state], 0));
    });
  }
  const durations = (name: string, description: string): Histogram =>
    meter.createHistogram(name, { description, unit: "s", advice: { explicitBucketBoundaries: SECONDS } });
  return {
    requests: durations("codecall.request.duration", "Calls of the meta-tools"),
    toolCalls: durations("codecall.tool_call.duration", "Tool calls that scripts and invoke send"),
    breaches: meter.createCounter("codecall.breaches", {
      unit: "{script}",
      description: "Scripts that the validator, a limit or the sandbox ended",
    }),
  };
}
