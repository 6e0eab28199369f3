import type { CodeCallPluginOptionsInput } from "codecall";

/** It is also in the default prefix of the keys in Redis. */
export const SERVER_NAME = "codecall";

/** The plugin's options, with the `full` preset and portable names unless they say otherwise. */
export function withGatewayDefaults(options: CodeCallPluginOptionsInput): CodeCallPluginOptionsInput {
  return {
    ...options,
    toolNames: options.toolNames ?? "portable",
    vm: { ...options.vm, preset: options.vm?.preset ?? "full" },
  };
}
