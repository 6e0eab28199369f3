// @ts-expect-error core-js-pure has no types.
export { default as URL } from "core-js-pure/stable/url/index.js";
// @ts-expect-error core-js-pure has no types.
export { default as URLSearchParams } from "core-js-pure/stable/url-search-params/index.js";
