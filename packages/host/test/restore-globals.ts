import { afterAll, vi } from "vitest";

// Test files share a process, so none may leave a fake behind.
afterAll(() => {
  vi.useRealTimers();
  vi.restoreAllMocks();
  vi.unstubAllEnvs();
  vi.unstubAllGlobals();
});
