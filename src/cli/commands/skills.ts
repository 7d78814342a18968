import { accessSync, constants, existsSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { Refusal } from "../../base/refusal.js";
import { counted } from "../../base/text.js";
import { parseTime } from "../../base/time.js";
import type { CheckResult } from "../../changes/review.js";
import { checksWith } from "../../changes/review.js";
import { checkLine } from "../../chat/cards/findings.js";
import { plainText, revealLines, visible } from "../../chat/text.js";
import { controlSentence } from "../../chat/wording.js";
import { checkLiveSkill } from "../../checks/live.js";
import { ConfigError } from "../../config/error.js";
import { skillStoreOf } from "../../config/open-store.js";
import type { Gate } from "../../gate/index.js";
import { controlSkill, fileIn, localActor, readSkill, type SkillControl, scanSkill } from "../../gate/index.js";
import { type Finding, verdictOf } from "../../guard/finding.js";
import { loadConfig } from "../../load-config.js";
import { nameOf } from "../../skills/edit.js";
import { isText, SKILL_FILE } from "../../skills/files.js";
import { SkillIndex } from "../../skills/find.js";
import { mainFileOf, skillAt } from "../../skills/kinds.js";
import { filesToScan, fileToScan, type ScannableFiles } from "../../skills/outside-folder.js";
import { unlessAbsent } from "../../skills/read.js";
import type { SkillStore } from "../../skills/store.js";
import { EXIT, type Handler, report } from "../io.js";
import { withGate } from "../with-gate.js";

export const control =
  (verb: SkillControl): Handler<"pin"> =>
  ([skill = ""], options) =>
    withGate(options, async (gate) => {
      const store = options.store === undefined ? undefined : gate.store(options.store);
      if (store instanceof Refusal) return store;
      await gate.findProjects();
      const fact = await controlSkill(gate, verb, skill, {
        by: localActor(gate.config, "cli"),
        stores: store && [store.name],
      });
      if (fact instanceof Refusal) return fact;
      const message = controlSentence(fact);
      return report(options, { success: true, message }, [message]);
    });

/** With its own files, which the user's shell may read. */
export async function skillNamed(gate: Gate, name: string, options: { store?: string; at?: string }) {
  const store = options.store === undefined ? undefined : gate.store(options.store);
  if (store instanceof Refusal) return store;
  await gate.findProjects();
  const at = options.at === undefined ? undefined : parseTime(options.at, "end");
  if (at instanceof Refusal) throw new ConfigError(at.error);
  return readSkill(gate, name, { at, stores: store && [store.name], withOwn: true });
}

/** A pipe gets the exact bytes. A terminal gets text that cannot act on it. */
export const read: Handler<"read"> = ([name = "", given], options) =>
  withGate(options, async (gate) => {
    const { io } = options;
    const skill = await skillNamed(gate, name, options);
    if (skill instanceof Refusal) return skill;
    const path = given ?? mainFileOf(skill);
    const bytes = fileIn(skill, path);
    if (bytes instanceof Refusal) return bytes;

    if (options.json) {
      const content = isText(bytes) ? { content: bytes.toString() } : { base64: bytes.toString("base64") };
      io.printJson({
        skill_name: nameOf(skill.folder),
        store: skill.store.name,
        file_path: path,
        ...content,
        files: [...skill.files.keys()],
      });
    } else if (!io.stdout.isTTY) io.stdout.write(bytes);
    else if (isText(bytes)) io.stdout.write(`${revealLines(bytes.toString().trimEnd())}\n`);
    else io.print(`That file is not text. Send its ${counted(bytes.length, "byte")} to a file or a pipe.`);
    return EXIT.done;
  });

interface Target {
  path: string;
  name: string;
  read(): ScannableFiles;
}

export const scan: Handler<"scan"> = async (paths, options) => {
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

  const lines = results.flatMap((each) => [
    `${each.verdict.padEnd(9)} ${visible(each.path, 1000)}`,
    ...findingLines(each),
  ]);
  report(options, results, lines);
  return results.some(({ verdict }) => verdict === "dangerous") ? EXIT.refused : EXIT.done;
};

/** A file, a skill's folder, or a folder of skills. */
function targetsAt(path: string): Target[] {
  const entry = unlessAbsent(() => statSync(path));
  if (entry?.isFile()) {
    return [{ path, name: basename(dirname(resolve(path))), read: () => fileToScan(path, entry) }];
  }
  const index = new SkillIndex(resolve(path), resolve(path, ".pending"));
  const folders = !entry?.isDirectory() ? [] : index.holds("") ? [path] : index.all().map((skill) => join(path, skill));
  if (folders.length === 0) {
    const problem = entry ? "holds no SKILL.md" : "does not exist";
    throw new ConfigError(`${path} ${problem}. Give a skill's folder, a folder of skills, or a SKILL.md.`);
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

export function findingLines({ findings, unscanned }: { findings: Finding[]; unscanned?: string | undefined }) {
  const lines = findings.map(
    ({ file, line, severity, allowed, rule, message }) =>
      `  ${visible(file)}:${line} ${allowed ? "allowed" : severity} (${visible(rule)}): ${visible(message)}`,
  );
  return unscanned ? [...lines, `  not scanned: ${visible(unscanned)}`] : lines;
}

export const check: Handler<"check"> = async (paths, options) => {
  const results = [];
  const stores = new Map<string, SkillStore>();
  for (const target of paths.flatMap((path) => targetsAt(basename(path) === SKILL_FILE ? dirname(path) : path))) {
    const dir = resolve(target.path);
    if (!existsSync(join(dir, SKILL_FILE)))
      throw new ConfigError(
        `${target.path} is no skill that can be read. Give a skill's folder, or a folder of skills.`,
      );
    // The skills beside it are its library.
    const root = dirname(dir);
    const store = stores.get(root) ?? skillStoreOf({ name: root, dir: root, pendingDir: join(root, ".pending") });
    stores.set(root, store);
    results.push({ path: target.path, checks: await checkLiveSkill(store, basename(dir)) });
  }
  const hasFailed = (result: { checks: CheckResult[] }) => checksWith(result, "failed").length > 0;
  const lines = results.flatMap((each) => [
    `${hasFailed(each) ? "failed" : "passed"}  ${visible(each.path, 1000)}`,
    ...checkLines(each),
  ]);
  report(options, results, lines);
  return results.some(hasFailed) ? EXIT.refused : EXIT.done;
};

export function checkLines(result: { checks: CheckResult[] }): string[] {
  return checksWith(result, "failed", "warning").map((each) => `  ${plainText(checkLine(each))}`);
}
