import { quoted, Refusal } from "../../base/refusal.js";
import { splitLines } from "../../base/text.js";
import { restoreSentence } from "../../chat/cards/undoing.js";
import { ConfigError } from "../../config/error.js";
import { blame, fileIn, localActor, restore } from "../../gate/index.js";
import { maskSecrets } from "../../guard/mask.js";
import { isText } from "../../skills/files.js";
import { mainFileOf } from "../../skills/kinds.js";
import { EXIT, type Handler, report } from "../io.js";
import { withGate } from "../with-gate.js";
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
    const marks = lines.map(({ id, by, timestamp }) => (id ? `${id} ${timestamp?.slice(0, 10)} ${by}` : "-"));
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
