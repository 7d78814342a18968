import { MAX_REQUEST_BYTES } from "../changes/json.js";

/** Reads to the end, or to just past the size that any request may have, so that it is refused as too large. */
export async function readAll(stream: AsyncIterable<Buffer>): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of stream) {
    chunks.push(chunk);
    size += chunk.length;
    if (size > MAX_REQUEST_BYTES) break;
  }
  return Buffer.concat(chunks);
}
