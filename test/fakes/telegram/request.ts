import type { IncomingMessage } from "node:http";
import { buffer } from "node:stream/consumers";

/** An error answer of the Bot API. */
export class Refusal extends Error {
  readonly body: { ok: false; error_code: number; description: string; parameters?: object };

  constructor(code: number, description: string, parameters?: object) {
    super(description);
    this.body = { ok: false, error_code: code, description, parameters };
  }
}

/** An error answer that only a faulty bot can provoke. */
export class Violation extends Refusal {
  constructor(description: string) {
    super(400, `Bad Request: ${description}`);
  }
}

export class Upload {
  readonly name: string;
  readonly bytes: Buffer;

  constructor(name: string, bytes: Buffer) {
    this.name = name;
    this.bytes = bytes;
  }
}

export async function readParameters(request: IncomingMessage) {
  const body = await buffer(request);
  const boundary = /boundary=(.+)/.exec(request.headers["content-type"] ?? "")?.[1];
  return boundary ? multipartParameters(body, boundary) : JSON.parse(body.toString() || "{}");
}

/** Split by hand: before Node 24, `Response.formData` fails on grammy's unquoted file names. */
function multipartParameters(body: Buffer, boundary: string) {
  const fields = new Map<string, string>();
  const uploads = new Map<string, Upload>();
  for (const part of body.toString("latin1").split(`--${boundary}`).slice(1, -1)) {
    const headEnd = part.indexOf("\r\n\r\n");
    const head = Buffer.from(part.slice(0, headEnd), "latin1").toString();
    const content = Buffer.from(part.slice(headEnd + 4, -2), "latin1");
    const [, name, filename] = /name="([^"]+)"(?:;filename=([^\r;]+))?/.exec(head) ?? [];
    if (filename) uploads.set(`attach://${name}`, new Upload(filename, content));
    else fields.set(name, content.toString());
  }
  const decode = (text: string) =>
    uploads.get(text) ?? (/^([{[]|-?\d+$|true$|false$)/.test(text) ? JSON.parse(text) : text);
  return Object.fromEntries([...fields].map(([name, text]) => [name, decode(text)]));
}
