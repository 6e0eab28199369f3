// A share link's fragment: `#v1.`, then JSON, deflated, in base64url.
const PREFIX = "#v1.";
const MAX_BYTES = 1024 * 1024;

class LinkError extends Error {}

export async function toFragment(value: unknown): Promise<string> {
  const json = new Blob([JSON.stringify(value)]);
  if (json.size > MAX_BYTES) throw new Error("A link holds at most 1 MiB, and the app and the script come to more.");
  const deflated = await new Response(json.stream().pipeThrough(new CompressionStream("deflate"))).arrayBuffer();
  const base64 = btoa(Array.from(new Uint8Array(deflated), (byte) => String.fromCharCode(byte)).join(""));
  return PREFIX + base64.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
}

export function isShareFragment(fragment: string): boolean {
  return /^#v\d+\./.test(fragment);
}

/** Rejects with a message for the visitor. */
export async function fromFragment<Value>(fragment: string, parse: (value: unknown) => Value): Promise<Value> {
  if (!fragment.startsWith(PREFIX)) throw new Error("This link was made by another version of the playground.");
  try {
    const binary = atob(fragment.slice(PREFIX.length).replaceAll("-", "+").replaceAll("_", "/"));
    const bytes = Uint8Array.from(binary, (character) => character.charCodeAt(0));
    let size = 0;
    const cap = new TransformStream<Uint8Array, Uint8Array>({
      transform(chunk, controller) {
        if ((size += chunk.length) > MAX_BYTES) throw new LinkError("This link holds more than 1 MiB.");
        controller.enqueue(chunk);
      },
    });
    const reader = new Blob([bytes])
      .stream()
      .pipeThrough(new DecompressionStream("deflate"))
      .pipeThrough(cap)
      .getReader();
    const decoder = new TextDecoder();
    let json = "";
    for (let part = await reader.read(); !part.done; part = await reader.read()) {
      json += decoder.decode(part.value, { stream: true });
    }
    return parse(JSON.parse(json));
  } catch (cause) {
    throw cause instanceof LinkError ? cause : new Error("This link is damaged, or was cut short.", { cause });
  }
}
