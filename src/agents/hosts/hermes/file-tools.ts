import { quoted } from "../../../base/refusal.js";
import { type Gate, isUngated } from "../../../gate/index.js";
import { nameOf } from "../../../skills/edit.js";
import { parentsOf } from "../../../skills/paths.js";
import { shellWord } from "../../shell/syntax.js";

export const ORIGINS = ["assistant_tool", "background_review"];

/** A path that a file tool or a shell command would write. Without `advice`, a denial names the `skill_manage` call to use. */
export interface ToolWrite {
  path: string;
  advice?: string | undefined;
}

/** Why a tool other than `skill_manage` may not make this write. Where policy would hold nothing back, it works as ever. */
export function writeDenial(gate: Gate, { path, advice }: ToolWrite): string | undefined {
  const resolved = gate.storeAt(path);
  if (!resolved) return undefined;
  const { store } = resolved;
  if (store.files) return isUngated(gate, store, [resolved.path], ORIGINS) ? undefined : advice;
  const parents = parentsOf(resolved.path);
  // Hermes' own files lie beside the skills, and one of them holds its pins.
  const holdsPins = resolved.path === ".usage.json";
  const below = store.skills.index
    .all()
    .filter((skill) => !resolved.path || `${skill}/`.startsWith(`${resolved.path}/`));
  const folders = [...(parents.length > 0 ? parents : [resolved.path]), ...below];
  if (!holdsPins && isUngated(gate, store, folders, ORIGINS)) return undefined;
  // Hermes loads a trusted project's skills, but `skill_manage` does not find them.
  if (store.project) {
    return `Nothing was written: ${quoted(path, 300)} is among a project's skills, whose changes go through skillgate. Copy the skill's folder elsewhere under the same name, change the copy, and run: skillgate propose --store ${shellWord(store.dir)} --dir COPY`;
  }
  if (advice) return advice;
  const skill = parents.find((folder) => store.skills.index.holds(folder));
  if (!skill) return useSkillManage(path);
  return useSkillManage(path, { name: nameOf(skill), file: resolved.path.slice(skill.length + 1) });
}

export function useSkillManage(path: string, skill?: { name: string; file: string }): string {
  const how = skill
    ? `with name ${quoted(skill.name)} and file_path ${quoted(skill.file)}, and the action patch, write_file or remove_file`
    : "with the action create for a new skill, then write_file for its other files";
  return `Nothing was written: ${quoted(path, 300)} lies among skills whose changes go through skillgate. Use skill_manage instead, ${how}. Change any other file in a call of its own.`;
}

/** `file` is its name in its store. Only the plugin of an earlier release needs this for a file tool. */
export function singleFileAdvice(path: string, file: string, isCommand: boolean): string {
  const gated = `${quoted(path, 300)}, whose changes go through skillgate`;
  if (!isCommand) {
    return `Nothing was written to ${gated}. This plugin is too old to propose one. Ask the user to run "skillgate connect hermes" and restart Hermes.`;
  }
  const tool = /\/memories\/(?:MEMORY|USER)\.md$/.test(file) ? "the memory tool" : "write_file or patch";
  return `This command was not run: it would change ${gated}. Use ${tool} instead, which turns the write into a change for review.`;
}
