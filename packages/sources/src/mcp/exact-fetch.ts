import type { FetchLike } from "@modelcontextprotocol/client";
import { writeExactly } from "../upstream/marked-integers.js";
import { readExactly } from "./exact-integers.js";

/** A fetch for the SDK's HTTP transports, through which long integers keep their digits both ways. */
export function exactFetch(fetch: FetchLike): FetchLike {
  return async (url, init) => {
    const response = await fetch(url, init && exactRequest(init));
    const type = response.headers.get("content-type")?.toLowerCase() ?? "";
    const mend = type.includes("text/event-stream") ? mendEvents : type.includes("json") ? mendWhole : undefined;
    if (!response.ok || !response.body || !mend) return response;
    const text = response.body.pipeThrough(new TextDecoderStream()).pipeThrough(mend());
    const mended = new Response(text.pipeThrough(new TextEncoderStream()), response);
    // An event source resolves its endpoint against these.
    return Object.defineProperties(mended, {
      url: { value: response.url },
      redirected: { value: response.redirected },
    });
  };
}

function exactRequest(init: RequestInit): RequestInit {
  const body = typeof init.body === "string" ? writeExactly(init.body) : init.body;
  if (body === init.body) return init;
  const headers = new Headers();
  new Headers(init.headers).forEach((value, name) => headers.set(name, writeExactly(value)));
  return { ...init, body, headers };
}

function mendWhole(): TransformStream<string, string> {
  let text = "";
  return new TransformStream({
    transform: (chunk) => void (text += chunk),
    flush: (stream) => stream.enqueue(readExactly(text)),
  });
}

/** Holds back an event's data lines until the blank line that ends it. Its other lines pass as they come. */
function mendEvents(): TransformStream<string, string> {
  let [line, data, afterReturn] = ["", [] as string[], false];
  const endLine = (text: string): string => {
    if (text.startsWith("data:")) data.push(text.slice(text[5] === " " ? 6 : 5));
    if (text !== "") return text.startsWith("data:") ? "" : `${text}\n`;
    const lines = data.length > 0 ? readExactly(data.join("\n")).split("\n") : [];
    data = [];
    return `${lines.map((each) => `data: ${each}\n`).join("")}\n`;
  };
  return new TransformStream({
    transform(chunk, stream) {
      // A chunk may end between the two characters of a line's ending.
      const pieces = (afterReturn && chunk[0] === "\n" ? chunk.slice(1) : chunk).split(/\r\n?|\n/);
      afterReturn = chunk.endsWith("\r");
      pieces[0] = line + pieces[0];
      line = pieces.pop() ?? "";
      stream.enqueue(pieces.map(endLine).join(""));
    },
  });
}
