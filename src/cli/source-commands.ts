import { Refusal } from "../base/refusal.js";
import { answerLine, listedLine } from "../chat/cards/source.js";
import { ConfigError } from "../config/error.js";
import { type Gate, localActor, type Store } from "../gate/index.js";
import type { Asker } from "../sources/asker.js";
import type { InstallAnswer } from "../sources/install.js";
import { type CommonOptions, EXIT, type Exit } from "./io.js";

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
