import { createReadStream } from "node:fs";
import { basename, resolve } from "node:path";
import { messageOf } from "../../base/fault.js";
import { quoted, Refusal } from "../../base/refusal.js";
import { MAX_REQUEST_BYTES, readRequestJson } from "../../changes/json.js";
import { putRequest } from "../../changes/request.js";
import { ConfigError } from "../../config/error.js";
import type { ProposalResult } from "../../gate/index.js";
import { filesToPropose } from "../../skills/outside-folder.js";
import { entryAt } from "../../skills/read.js";
import { type CommonOptions, EXIT, type Exit, type Handler, type Io, report } from "../io.js";
import { gatewayFor } from "../with-gate.js";

export const proposeChange: Handler<"propose"> = async ([file], options) => {
  const { io, dir, store, origin = "cli", summary } = options;
  if (dir !== undefined && file !== undefined) throw new ConfigError("Give a request's file or --dir, not both.");
  if (!/^[\w.:@-]{1,80}$/.test(origin) || origin === "drift") {
    throw new ConfigError(`${quoted(origin)} is no origin. Give one word, such as background_review.`);
  }
  const gateway = await gatewayFor(options);
  const bytes = dir === undefined ? await bytesFrom(io, file) : undefined;
  const given = bytes ? readRequestJson(bytes) : requestForFolder(dir ?? "");
  const takesSummary = summary && typeof given === "object" && !Array.isArray(given) && !(given instanceof Refusal);
  const request = takesSummary ? { ...given, summary } : given;
  return reportAnswer(await gateway.propose(request, { origin, store, sent: bytes }), options);
};

function reportAnswer(answer: ProposalResult, { io, json }: CommonOptions): Exit {
  if (json) io.printJson(answer);
  else if (answer.success) io.print(answer.message);
  else io.print(`Refused (${answer.code}): ${answer.error}`, io.stderr);
  return answer.success ? EXIT.done : EXIT.refused;
}

async function bytesFrom(io: Io, file = "-"): Promise<Buffer> {
  if (file === "-" && io.stdin.isTTY)
    throw new ConfigError("Give a request's file, pipe a request in, or use --dir FOLDER.");
  try {
    return await readAll(file === "-" ? io.stdin : createReadStream(file));
  } catch (error) {
    throw new ConfigError(
      `Could not read the request ${file} (${messageOf(error)}). Give a JSON file, or a skill's folder with --dir.`,
    );
  }
}

function requestForFolder(folder: string): unknown {
  if (!entryAt(`${folder}/.`))
    throw new ConfigError(`${folder} is not a folder. Give --dir the folder that holds SKILL.md.`);
  const files = filesToPropose(folder);
  return files instanceof Refusal ? files : putRequest(basename(resolve(folder)), files);
}

/** Reads to the end, or to just past the size that any request may have, so that it is refused as too large. */
async function readAll(stream: AsyncIterable<Buffer>): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of stream) {
    chunks.push(chunk);
    size += chunk.length;
    if (size > MAX_REQUEST_BYTES) break;
  }
  return Buffer.concat(chunks);
}

export const actOnOwnChange =
  (verb: "explain" | "withdraw"): Handler<"explain"> =>
  async ([id = "", summary = ""], options) => {
    const { origin = "cli" } = options;
    const gateway = await gatewayFor(options);
    const result = await (verb === "explain" ? gateway.explain(id, summary, origin) : gateway.withdraw(id, origin));
    return result.success ? report(options, result, [result.message]) : new Refusal(result.code, result.error);
  };
