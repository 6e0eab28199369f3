#!/usr/bin/env node
// The command after a plain tsc. build.mjs bundles run.ts, and puts launch.ts in this file's place.
import "./run.js";
