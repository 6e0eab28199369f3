import type { Library } from "../contract.js";

/** Bundlers recognise exactly these expressions, and copy the files. They are relative to the worker's bundle. */
const URLS: Record<Library, URL> = {
  language: new URL("./library-language.txt", import.meta.url),
  clone: new URL("./library-clone.txt", import.meta.url),
  encoding: new URL("./library-encoding.txt", import.meta.url),
  url: new URL("./library-url.txt", import.meta.url),
  abort: new URL("./library-abort.txt", import.meta.url),
  buffer: new URL("./library-buffer.txt", import.meta.url),
  csv: new URL("./library-csv.txt", import.meta.url),
  digest: new URL("./library-digest.txt", import.meta.url),
  dom: new URL("./library-dom.txt", import.meta.url),
  literal: new URL("./library-literal.txt", import.meta.url),
  yaml: new URL("./library-yaml.txt", import.meta.url),
};

const fetched: Partial<Record<Library, string>> = Object.create(null);

/** A worker may block on a request, and this needs no shared memory. */
export function fetchLibrary(name: Library): string {
  return (fetched[name] ??= download(URLS[name]));
}

function download(url: URL): string {
  const request = new XMLHttpRequest();
  request.open("GET", url, false);
  request.send();
  if (request.status !== 200) throw new Error(`${url} answered with status ${request.status}`);
  return request.responseText;
}
