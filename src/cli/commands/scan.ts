import { accessSync, constants, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { Refusal } from "../../base/refusal.js";
import { visible } from "../../chat/text.js";
import { ConfigError } from "../../config/error.js";
import { loadConfig } from "../../config/load.js";
import { scanSkill } from "../../gate/index.js";
import { verdictOf } from "../../guard/finding.js";
import { SkillIndex } from "../../skills/find.js";
import { skillAt } from "../../skills/kinds.js";
import { filesToScan, fileToScan, type ScannableFiles } from "../../skills/outside-folder.js";
import { unlessAbsent } from "../../skills/read.js";
import { type CommonOptions, EXIT, type Exit } from "../io.js";
import { printFindings } from "../scan-report.js";

interface Target {
  path: string;
  name: string;
  read(): ScannableFiles;
}

export async function run(paths: string[], options: CommonOptions): Promise<Exit> {
  const { io } = options;
  const config = loadConfig(options.config);
  const results = [];
  for (const { path, name, read } of paths.flatMap(targetsAt)) {
    const { files, leftOut } = read();
    const scan = await scanSkill(config, skillAt(name), new Map(), files, true);
    const unscanned = scan.unscanned ?? leftOut?.error;
    const verdict = verdictOf(scan.findings);
    // What was not scanned is never called clear.
    results.push({
      path,
      verdict: unscanned && verdict === "clear" ? "caution" : verdict,
      findings: scan.findings,
      unscanned,
      code: leftOut?.code,
    });
  }

  if (options.json) io.printJson(results);
  for (const { path, verdict, findings, unscanned } of options.json ? [] : results) {
    io.print(`${verdict.padEnd(9)} ${visible(path, 1000)}`);
    printFindings({ findings, unscanned }, io);
  }
  return results.some(({ verdict }) => verdict === "dangerous") ? EXIT.refused : EXIT.done;
}

/** A file, a skill's folder, or a folder of skills. */
function targetsAt(path: string): Target[] {
  const entry = unlessAbsent(() => statSync(path));
  if (entry?.isFile()) {
    return [{ path, name: basename(dirname(resolve(path))), read: () => fileToScan(path, entry) }];
  }
  const index = new SkillIndex(resolve(path), resolve(path, ".pending"));
  const folders = !entry?.isDirectory() ? [] : index.holds("") ? [path] : index.all().map((skill) => join(path, skill));
  if (folders.length === 0) {
    throw new ConfigError(
      `${path} ${entry ? "holds no SKILL.md" : "does not exist"}. Give a skill's folder, a folder of skills, or a SKILL.md.`,
    );
  }
  const targetOf = (folder: string, read: Target["read"]) => ({ path: folder, name: basename(resolve(folder)), read });
  const leftOut = new Refusal("invalid_path", "This folder cannot be read. Give this user permission to.");
  const unreadable = index
    .categories()
    .map((folder) => join(path, folder))
    .filter(isUnreadable);
  return [
    ...folders.map((folder) => targetOf(folder, () => filesToScan(folder))),
    ...(index.holds("") ? [] : unreadable).map((folder) => targetOf(folder, () => ({ files: new Map(), leftOut }))),
  ];
}

function isUnreadable(folder: string): boolean {
  try {
    accessSync(folder, constants.R_OK | constants.X_OK);
    return false;
  } catch {
    return true;
  }
}
