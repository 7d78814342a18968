import { basename } from "node:path";
import { quoted, Refusal } from "../base/refusal.js";
import { counted } from "../base/text.js";
import type { Address } from "./address.js";
import { folderOf } from "./address.js";
import type { Found } from "./catalogue.js";
import { isInDotFolder } from "./catalogue.js";

const MOST_NAMED = 30;

/** What a name comes to in a source. */
export type Choice = { name: string } & ({ skill: Found; caution?: string } | { refusal: Refusal });

/** The skills that `names` ask for. With "*", a name that is ambiguous stops no other. */
export function choose(found: Found[], names: string[], { url, path: under }: Address): Choice[] | Refusal {
  const place = `${quoted(url, 300)}${under ? ` at ${quoted(under)}` : ""}`;
  if (found.length === 0)
    return new Refusal("skill_not_found", `${place} holds no SKILL.md. Check the address and the ref.`);
  const distinct = oneOfEachName(found);
  const named = distinct.slice(0, MOST_NAMED).map(({ name }) => quoted(name, 64));
  const choices = `${named.join(", ")}${distinct.length > named.length ? " and more" : ""}`;
  if (names.includes("*") || (names.length === 0 && distinct.length === 1))
    return distinct.map(({ name }) => settle(name, namesakes(found, name)));
  if (names.length === 0) {
    const own = found.find(({ path }) => path === (under ?? ""));
    if (own) return [{ name: own.name, skill: own }];
    const error = `${place} has ${counted(distinct.length, "skill")}: ${choices}. Nothing was proposed. Name those to install.`;
    return new Refusal("choose_skill", error);
  }

  const chosen = new Map<string, Choice & { skill: Found }>();
  for (const name of names) {
    const fitting = skillsCalled(found, name);
    if (fitting.length === 0) {
      const error = `${place} has no skill ${quoted(name)}. Nothing was proposed. It has ${choices}.`;
      return new Refusal("skill_not_found", error);
    }
    const choice = settle(name, fitting);
    if ("refusal" in choice) return choice.refusal;
    const rival = chosen.get(choice.name.toLowerCase())?.skill;
    if (rival && rival !== choice.skill) return ambiguous(choice.name, [rival, choice.skill]);
    chosen.set(choice.name.toLowerCase(), choice);
  }
  return [...chosen.values()];
}

export function oneOfEachName(found: Found[]): Found[] {
  const firsts = new Map(found.toReversed().map((skill) => [skill.name.toLowerCase(), skill]));
  return found.filter((skill) => firsts.get(skill.name.toLowerCase()) === skill);
}

function namesakes(found: Found[], name: string): Found[] {
  return found.filter((skill) => skill.name.toLowerCase() === name.toLowerCase());
}

/** With a slash, it is a path from the top of the source. Otherwise it is a skill's name, or its folder's. */
export function skillsCalled(found: Found[], wanted: string): Found[] {
  if (wanted.includes("/")) return found.filter(({ path }) => path === folderOf(wanted));
  const titled = namesakes(found, wanted);
  return found.filter((skill) => titled.includes(skill) || basename(skill.path) === wanted);
}

/** Exact copies are one skill. Copies for each agent, in folders such as .claude, give way to a single original. */
export function settle(wanted: string, fitting: Found[]): Choice {
  const [skill, ...others] = fitting;
  const differing = others.filter(({ version }) => version !== skill?.version);
  const isCopy = ({ name, path }: Found) => name === skill?.name && isInDotFolder(path);
  if (!skill || (differing.length > 0 && (isCopy(skill) || !differing.every(isCopy))))
    return { name: wanted, refusal: ambiguous(wanted, fitting) };
  if (differing.length === 0) return { name: skill.name, skill };
  const caution = `It was taken from ${pathsOf([skill])}. The source has another version of it in ${pathsOf(differing)}.`;
  return { name: skill.name, skill, caution };
}

function ambiguous(name: string, skills: Found[]): Refusal {
  const error = `${quoted(name)} fits several skills of that source: ${pathsOf(skills)}. Install one of them, with its path as the skill's name.`;
  return new Refusal("ambiguous_name", error);
}

function pathsOf(skills: Found[]): string {
  const paths = skills.slice(0, MOST_NAMED).map(({ path }) => quoted(path.includes("/") ? path : `./${path}`));
  return `${paths.join(", ")}${skills.length > paths.length ? " and more" : ""}`;
}
