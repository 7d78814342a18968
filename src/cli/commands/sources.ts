import { Refusal } from "../../base/refusal.js";
import { answerLine, auditLine, auditTitle, listedLine, outdatedLine, outdatedTitle } from "../../chat/cards/source.js";
import { ConfigError } from "../../config/error.js";
import { type Gate, localActor, type Store } from "../../gate/index.js";
import type { Asker } from "../../sources/asker.js";
import { audit } from "../../sources/audit.js";
import type { InstallAnswer } from "../../sources/install.js";
import { outdatedSkills, survey, trackedSkills } from "../../sources/outdated.js";
import { update } from "../../sources/update.js";
import { type CommonOptions, EXIT, type Exit } from "../io.js";
import { gatewayFor, withGate } from "../with-gate.js";
import { printFindings } from "./skills.js";

export async function installSkills(
  [source = ""]: string[],
  options: SourceOptions & { skill?: string[]; ref?: string },
): Promise<Exit> {
  const { skill: skills, ref, store } = options;
  // A hook's advice names a store, which an agent repeats wherever its changes go.
  const gateway = await gatewayFor({ ...options, store: options.asAgent ? undefined : store });
  const report = (answers: InstallAnswer[], gate?: Gate) => reportAnswers(gate, answers, options);
  return gateway.install({ source, skills, ref, store }, (gate) => askerOf(gate, options), report);
}

export function outdated(_: string[], options: SourceOptions): Promise<Exit> {
  const { io } = options;
  return withGate(options, async (gate) => {
    const found = await survey(gate, await trackedSkills(gate, await storesOf(gate, options)), askerOf(gate, options));
    const rows = outdatedSkills(found);
    if (options.json) io.printJson(rows);
    else io.print([outdatedTitle(found), ...rows.map((row) => outdatedLine(row, gate.config))].join("\n"));
    for (const { refusal } of found.failed) io.warn(refusal.error);
    return found.failed.length > 0 ? EXIT.refused : EXIT.done;
  });
}

export function updateSkills(skills: string[], options: SourceOptions & { now?: boolean }): Promise<Exit> {
  return withGate(options, async (gate) => {
    const wanted = { stores: await storesOf(gate, options), skills, now: options.now };
    return reportAnswers(gate, await update(gate, wanted, askerOf(gate, options)), options);
  });
}

export function auditSkills(_: string[], options: SourceOptions): Promise<Exit> {
  const { io } = options;
  return withGate(options, async (gate) => {
    const rows = await audit(gate, await storesOf(gate, options));
    if (options.json) io.printJson(rows);
    else {
      for (const row of rows) {
        io.print(auditLine(row, gate.config));
        printFindings(row, io);
      }
      io.print(auditTitle(rows));
    }
    return rows.some(({ verdict }) => verdict === "dangerous") ? EXIT.refused : EXIT.done;
  });
}

export interface SourceOptions extends CommonOptions {
  store?: string;
  asAgent?: boolean;
}

/** The hooks let an agent run `install` and `update` only with --as-agent. */
export function askerOf(gate: Gate, { asAgent }: SourceOptions): Asker {
  return asAgent
    ? { role: "agent", by: { name: "cli", via: "agent" } }
    : { role: "operator", by: localActor(gate.config, "cli") };
}

export async function storesOf(gate: Gate, options: SourceOptions): Promise<Store[]> {
  const store = options.store === undefined ? undefined : gate.store(options.store);
  if (store instanceof Refusal) throw new ConfigError(store.error);
  await gate.findProjects();
  return store ? [store] : gate.stores;
}

/** Without a `gate`, the answers are a remote gateway's. */
export function reportAnswers(gate: Gate | undefined, answers: InstallAnswer[], options: SourceOptions): Exit {
  const { io } = options;
  if (options.json) io.printJson(answers);
  else if (answers.length === 0) io.print("Every skill that has a source is up to date.");
  for (const answer of options.json ? [] : answers) {
    const change = !options.asAgent && "id" in answer && answer.id ? gate?.changes.byId(answer.id) : undefined;
    io.print(answerLine(answer, change, 2000, gate?.config), answer.success ? io.stdout : io.stderr);
    if (answer.success || answer.code !== "choose_skill") continue;
    for (const listed of answer.skills ?? []) io.print(listedLine(listed, 100));
    io.print('Run it again with --skill NAME…, or with --skill "*" for all.');
  }
  return answers.every(({ success }) => success) ? EXIT.done : EXIT.refused;
}
