import { expect, test } from "vitest";
import { goesDirect } from "../src/no-proxy.js";

test.each([
  ["localhost", "", true],
  ["127.0.0.2", "", true],
  ["[::1]", "", true],
  ["localhost.example.com", "", false],
  ["127.0.0.1.example.com", "", false],
  ["192.0.2.7", "example.com, 192.0.2.0/24", true],
  ["192.0.3.7", "example.com, 192.0.2.0/24", false],
  ["192.0.2.7", "192.0.2.0/,192.0.2.0/33,2001:db8::/32", false],
  ["[2001:db8::7]", "192.0.2.0/24 2001:db8::/32", true],
  ["[2001:db8::7]", "2001:db8::7", true],
])("%s with NO_PROXY=%j goes direct: %s", (host, noProxy, expected) => {
  expect(goesDirect(host, noProxy)).toBe(expected);
});
