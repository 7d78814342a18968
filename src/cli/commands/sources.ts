import { Refusal } from "../../base/refusal.js";
import { answerLine, auditLine, auditTitle, listedLine, outdatedLine, outdatedTitle } from "../../chat/cards/source.js";
import { ConfigError } from "../../config/error.js";
import { type Gate, localActor, type Store } from "../../gate/index.js";
import type { Asker } from "../../sources/asker.js";
import { audit } from "../../sources/audit.js";
import type { InstallAnswer } from "../../sources/install.js";
import { outdatedSkills, survey, trackedSkills } from "../../sources/outdated.js";
import { update } from "../../sources/update.js";
import { EXIT, type Exit, type Handler, type Options, report } from "../io.js";
import { gatewayFor, withGate } from "../with-gate.js";
import { checkLines, findingLines } from "./skills.js";

export const installSkills: Handler<"install"> = async ([source = ""], options) => {
  const { skill: skills, ref, store } = options;
  // A hook's advice names a store, which an agent repeats wherever its changes go.
  const gateway = await gatewayFor({ ...options, store: options.asAgent ? undefined : store });
  const tell = (answers: InstallAnswer[], gate?: Gate) => reportAnswers(gate, answers, options);
  return gateway.install({ source, skills, ref, store }, (gate) => askerOf(gate, options), tell);
};

export const listOutdated: Handler<"outdated"> = (_, options) =>
  withGate(options, async (gate) => {
    const found = await survey(gate, await trackedSkills(gate, await storesOf(gate, options)), askerOf(gate, options));
    const rows = outdatedSkills(found);
    report(options, rows, [outdatedTitle(found), ...rows.map((row) => outdatedLine(row, gate.config))]);
    for (const { refusal } of found.failed) options.io.warn(refusal.error);
    return found.failed.length > 0 ? EXIT.refused : EXIT.done;
  });

export const updateSkills: Handler<"update"> = (skills, options) =>
  withGate(options, async (gate) => {
    const wanted = { stores: await storesOf(gate, options), skills, now: options.now };
    return reportAnswers(gate, await update(gate, wanted, askerOf(gate, options)), options);
  });

export const auditSkills: Handler<"audit"> = (_, options) =>
  withGate(options, async (gate) => {
    const rows = await audit(gate, await storesOf(gate, options));
    const lines = rows.flatMap((row) => [auditLine(row, gate.config), ...findingLines(row), ...checkLines(row)]);
    report(options, rows, [...lines, auditTitle(rows)]);
    return rows.some(({ verdict }) => verdict === "dangerous") ? EXIT.refused : EXIT.done;
  });

/** The hooks let an agent run `install` and `update` only with --as-agent. */
function askerOf(gate: Gate, { asAgent }: Options<"update">): Asker {
  return asAgent
    ? { role: "agent", by: { name: "cli", via: "agent" } }
    : { role: "operator", by: localActor(gate.config, "cli") };
}

async function storesOf(gate: Gate, options: Options<"update">): Promise<Store[]> {
  const store = options.store === undefined ? undefined : gate.store(options.store);
  if (store instanceof Refusal) throw new ConfigError(store.error);
  await gate.findProjects();
  return store ? [store] : gate.stores;
}

/** Without a `gate`, the answers are a remote gateway's. */
function reportAnswers(gate: Gate | undefined, answers: InstallAnswer[], options: Options<"update">): Exit {
  const { io } = options;
  report(options, answers, [answers.length === 0 && "Every skill that has a source is up to date."]);
  for (const answer of options.json ? [] : answers) {
    const change = !options.asAgent && "id" in answer && answer.id ? gate?.changes.byId(answer.id) : undefined;
    io.print(answerLine(answer, change, 2000, gate?.config), answer.success ? io.stdout : io.stderr);
    if (answer.success || answer.code !== "choose_skill") continue;
    for (const listed of answer.skills ?? []) io.print(listedLine(listed, 100));
    io.print('Run it again with --skill NAME…, or with --skill "*" for all.');
  }
  return answers.every(({ success }) => success) ? EXIT.done : EXIT.refused;
}
