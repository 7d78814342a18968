import { Refusal } from "../../base/refusal.js";
import { counted } from "../../base/text.js";
import { moment } from "../../base/time.js";
import type { Change } from "../../changes/change.js";
import { fileIn, type SkillVersion } from "../../gate/index.js";
import { maskSecrets } from "../../guard/mask.js";
import { nameOf } from "../../skills/edit.js";
import { hashOf, isText } from "../../skills/files.js";
import { kindOf, mainFileOf } from "../../skills/kinds.js";
import type { Page } from "../cards/card.js";
import { card, paginate } from "../cards/card.js";
import { button } from "../payload.js";
import { literal, literals, qualified, revealLines } from "../text.js";
import type { Context } from "./context.js";

const LONGEST_ROW = 500;

/** A name does not fit in a button, so the button holds the start of a hash, and the skill is looked for again. */
function skillKey(storeId: string, folder: string): string {
  return hashOf(`${storeId}/${folder}`).slice(0, 10);
}

function subjectOf({ store, folder, at }: SkillVersion, path: string, page: number): string {
  const seconds = at === undefined ? "" : Math.max(0, Math.floor(at / 1000));
  return `${skillKey(store.id, folder)}${hashOf(path).slice(0, 6)}x${seconds}x${page}`;
}

/** For `/skills show` with a skill's name in place of an id. */
export function offerSkill(context: Context, skill: SkillVersion, waiting: Change | undefined) {
  const { description } = skill.store.skills.headingOf(skill.folder);
  const review = waiting ? [button("Waiting changes", "review", `0x${waiting.seq}`)] : [];
  return context.post(
    card(`📖 That is ${kindOf(skill).isFile ? "a file" : "a skill"}, not a change`, {
      lines: [
        [literal(skill.store.skills.shownName(skill.folder), 200)],
        ...(description ? [[literal(description, 300)]] : []),
      ],
      buttons: [[button("Read", "read", subjectOf(skill, mainFileOf(skill), 0)), ...review]],
    }),
  );
}

export async function turnSkillPage(context: Context, subject: string, { inPlace }: { inPlace: boolean }) {
  const { gate } = context;
  const [keys = "", seconds, page] = subject.split("x");
  const at = seconds ? Number(seconds) * 1000 + 999 : undefined;
  for (const store of context.storesInReach) {
    const gone = at === undefined ? [] : gate.changes.closedSince(at, 200, { stores: [store.name] });
    const folders = [...store.skills.index.all(), ...gone.flatMap(({ edit }) => edit.map(({ folder }) => folder))];
    const folder = folders.find((each) => keys.startsWith(skillKey(store.id, each)));
    const skill = folder && context.readSkill(`${store.name}:${store.files ? "" : "./"}${folder}`, at);
    if (!skill || skill instanceof Refusal) continue;
    const path = [...skill.files.keys()].find((each) => keys.endsWith(hashOf(each).slice(0, 6)));
    if (path) return showSkill(context, skill, path, { page: Number(page) || 0, inPlace });
  }
  return context.tell("That file is no longer there. See /skills list");
}

export async function showSkill(
  context: Context,
  skill: SkillVersion,
  path = mainFileOf(skill),
  { page = 0, inPlace = false } = {},
) {
  const bytes = fileIn(skill, path);
  if (bytes instanceof Refusal) return context.tell(bytes.error);
  if (!isText(bytes)) return context.tell(`That file is not text. It has ${counted(bytes.length, "byte")}.`);
  const rows = revealLines(maskSecrets(bytes.toString()))
    .trimEnd()
    .split(/\r?\n/)
    .flatMap((line) => line.replaceAll("\t", "  ").match(new RegExp(`.{1,${LONGEST_ROW}}`, "gsu")) ?? [" "]);
  const name = qualified(skill.store.name, nameOf(skill.folder), context.gate.config.defaultStore);
  const others = [...skill.files.keys()].filter((other) => other !== path);

  const pageOf = (all: Page[], at: number) => {
    const [code, pages] = [rows.slice(all[at]?.from, all[at]?.to), all.length];
    const turn = (label: string, to: number) =>
      to >= 0 && to < Math.min(pages, 9999) ? [button(label, "readon", subjectOf(skill, path, to))] : [];
    const then = kindOf(skill).isFile ? "File" : "Skill";
    return card(
      skill.at === undefined
        ? `📖 Live ${kindOf(skill).noun}`
        : `📖 ${then} as approved at ${moment(skill.at, context.gate.config)}`,
      {
        lines: [
          kindOf(skill).isFile
            ? [literal(skill.store.skills.shownName(skill.folder), 200)]
            : [literal(name, 80), " ", literal(path, 80)],
        ],
        code,
        footer: [
          ...(pages > 1 ? [[`Page ${at + 1} of ${pages}.`]] : []),
          ...(others.length > 0 ? [["Other files: ", ...literals(others, 5, 40)]] : []),
        ],
        buttons: pages > 1 ? [[...turn("‹ Back", at - 1), ...turn("Next ›", at + 1)]] : [],
      },
    );
  };
  const pages = paginate(context.client.adapter, rows, pageOf);
  const draw = pageOf(pages, Math.min(page, pages.length - 1));
  await (inPlace && context.message ? context.replace(context.message, draw) : context.post(draw));
}
