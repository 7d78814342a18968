import { quoted, Refusal } from "../../base/refusal.js";
import { splitLines } from "../../base/text.js";
import { moment, parseTime } from "../../base/time.js";
import { freezeSentence, nothingToRollBack, restoreSentence, undoLine, undoTitle } from "../../chat/cards/undoing.js";
import { ConfigError } from "../../config/error.js";
import { appliedFrom, blame, fileIn, freeze, localActor, restore, undoAll, unfreeze } from "../../gate/index.js";
import { maskSecrets } from "../../guard/mask.js";
import { isText } from "../../skills/files.js";
import { mainFileOf } from "../../skills/kinds.js";
import { EXIT, type Handler, report } from "../io.js";
import { agrees } from "../setup/dialogue.js";
import { withGate } from "../with-gate.js";
import { reportOutcomes } from "./decisions.js";
import { skillNamed } from "./skills.js";

export const blameFile: Handler<"blame"> = ([name = "", given], options) =>
  withGate(options, async (gate) => {
    const skill = await skillNamed(gate, name, options);
    if (skill instanceof Refusal) return skill;
    const path = given?.replace(/^\.\//, "") ?? mainFileOf(skill);
    const bytes = fileIn(skill, path);
    if (bytes instanceof Refusal) return bytes;
    if (!isText(bytes)) return new Refusal("not_text", `${quoted(path)} is not text, so it has no lines.`);
    const sources = blame(gate, skill, path);
    const lines = splitLines(options.json ? bytes.toString() : maskSecrets(bytes.toString())).map((text, at) => {
      const { id, by, timestamp } = sources[at] ?? {};
      return { line: at + 1, text: text.replace(/\r?\n$/, ""), id, by, timestamp };
    });
    const marks = lines.map(({ id, by, timestamp }) =>
      id ? `${id} ${moment(timestamp ?? 0, gate.config).slice(0, 10)} ${by}` : "-",
    );
    const width = marks.reduce((most, { length }) => Math.max(most, length), 0);
    const digits = String(lines.length).length;
    const rows = lines.map(
      ({ line, text }, at) => `${marks[at]?.padEnd(width)} ${String(line).padStart(digits)} ${text}`,
    );
    return report(options, lines, rows);
  });

export const restoreSkill: Handler<"restore"> = ([name = ""], options) =>
  withGate(options, async (gate) => {
    const skill = await skillNamed(gate, name, options);
    if (skill instanceof Refusal) return skill;
    if (skill.at === undefined) throw new ConfigError("Say when: skillgate restore SKILL --at TIME");
    const answer = await restore(gate, skill, skill.at, localActor(gate.config, "cli"));
    report(options, answer, [restoreSentence(answer)]);
    return answer.success ? EXIT.done : EXIT.refused;
  });

export const rollBack: Handler<"rollback"> = (_, options) => {
  const { io, json, origin, since, reason } = options;
  if (!origin || !since)
    throw new ConfigError("Say whose and since when: skillgate rollback --origin ORIGIN --since TIME");
  const time = parseTime(since, "start");
  if (time instanceof Refusal) throw new ConfigError(time.error);
  return withGate(options, async (gate) => {
    const changes = appliedFrom(gate, origin, time);
    // With --json, standard output is for the outcomes alone.
    const lines = changes.map((change) => undoLine(change, origin));
    io.print(
      lines.join("\n") || nothingToRollBack(origin, appliedFrom(gate, "**", time)),
      json ? io.stderr : io.stdout,
    );
    if (changes.length > 0 && !(await agrees(undoTitle(changes, origin), options, false))) return EXIT.refused;
    const by = localActor(gate.config, "cli");
    return reportOutcomes(gate, await undoAll(gate, changes, { by, reason, rollback: origin }), options);
  });
};

export const freezing =
  (verb: "freeze" | "unfreeze"): Handler<"freeze"> =>
  (_, options) =>
    withGate(options, async (gate) => {
      const store = options.store === undefined ? undefined : gate.store(options.store);
      if (store instanceof Refusal) return store;
      const fact = await { freeze, unfreeze }[verb](gate, store && [store], localActor(gate.config, "cli"));
      if (fact instanceof Refusal) return fact;
      const message = freezeSentence(fact);
      return report(options, { success: true, message }, [message]);
    });
