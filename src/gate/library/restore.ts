import { moment } from "../../base/time.js";
import type { Actor } from "../../changes/change.js";
import { putRequest } from "../../changes/request.js";
import { nameOf, reversedFiles } from "../../skills/edit.js";
import { SKILL_FILE } from "../../skills/files.js";
import { headingIn } from "../../skills/frontmatter.js";
import { byClass } from "../../skills/own-files.js";
import { isStandIn } from "../../skills/stand-in.js";
import type { ProposalResult } from "../answers.js";
import type { Gate } from "../gate.js";
import { propose } from "../propose/propose.js";
import { formerNamesOf } from "../write/moves.js";
import type { Located } from "./locate.js";
import { filesAt } from "./read-skill.js";
import { writesTo } from "./writes.js";

/** Proposes, for a person, the skill as it was approved at that time. Its place and its own files stay as they are. */
export function restore(gate: Gate, skill: Located, at: number, by: Actor): Promise<ProposalResult> {
  const { store, folder } = skill;
  const { parts } = byClass(store.skills.isOwn, filesAt(gate, skill, at));
  const files = new Map([...parts].filter(([, file]) => !isStandIn(file)));
  const main = store.files ? undefined : files.get(SKILL_FILE);
  const [then, now] = [
    main && headingIn(main.bytes).name,
    store.skills.index.holds(folder) ? store.skills.headingOf(folder).name : nameOf(folder),
  ];
  // Agents know a skill by the name in its frontmatter, so one that has been renamed since keeps its new name.
  if (main && now && formerNamesOf(gate, nameOf(folder)).some(({ name }) => name === then))
    files.set(SKILL_FILE, {
      ...main,
      bytes: Buffer.from(main.bytes.toString().replace(/^name:.*/m, () => `name: ${now}`)),
    });
  const summary = `restore to how it was at ${moment(at, gate.config)}`;
  const request = { ...putRequest(store.files ? folder : `./${folder}`, files), summary };
  const [removal] = store.skills.index.holds(folder) ? [] : writesTo(gate, skill);
  const ownFiles = removal?.event.event === "applied" ? removal.change.ownFiles : undefined;
  return propose(gate, request, {
    origin: by.via,
    store: store.name,
    reach: [],
    person: by,
    ownFiles: ownFiles && reversedFiles(ownFiles),
  });
}
