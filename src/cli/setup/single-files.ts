import { basename } from "node:path";
import { withTilde } from "../../base/home.js";
import { Refusal } from "../../base/refusal.js";
import type { Place } from "../../chat/adapter.js";
import { storePathAt } from "../../config/store-lookup.js";
import { installedHosts } from "./agents.js";
import type { Dialogue } from "./dialogue.js";
import type { NewStore } from "./new-store.js";
import { newFileStores, usualProjectFiles } from "./new-store.js";
import { type PairedBot, pairWith } from "./platform.js";

/** Nothing is ticked, so with nobody to ask nothing is chosen. */
export async function chooseFiles({ ask }: Dialogue, stores: NewStore[], projects: string[]) {
  const hosts = installedHosts();
  const offer = (label: string, patterns: string[], hint?: string) => {
    const files = patterns.filter(
      (pattern) => !pattern.includes("${") && !storePathAt({ stores: stores }, pattern, "/"),
    );
    const names = files.map((file) => (file.includes("*") ? withTilde(file) : basename(file))).join(", ");
    return files.length > 0 ? [{ value: label, label, hint: hint ?? names, files }] : [];
  };
  const ofUser = hosts.flatMap(({ title, instructionFiles = [], memoryFiles = [] }) => [
    ...offer(`${title}: instruction files`, instructionFiles),
    ...offer(`${title}: memory`, memoryFiles, "plain additions go live, and come in one digest a day"),
  ]);
  const inProjects = projects.length > 0 ? usualProjectFiles(hosts) : [];
  const ofProjects = { value: "projects", label: "Your repositories: instruction files", hint: inProjects.join(", ") };
  const offers = [...ofUser, ...(inProjects.length > 0 ? [ofProjects] : [])];
  const question = "An agent can also instruct itself outside its skills. Gate any of these too?";
  const picked = ask && offers.length > 0 ? await ask.some(question, offers, []) : [];
  const patterns = ofUser.flatMap(({ value, files }) => (picked.includes(value) ? files : []));
  return {
    fileStores: newFileStores(patterns, stores),
    projectFiles: picked.includes(ofProjects.value) ? inProjects : [],
  };
}

/** Where the cards about memory should go, if not to the group that the bot was paired in. */
export async function chooseMemoryChat(dialogue: Dialogue, bot: PairedBot): Promise<Place | undefined> {
  const { ask, warn } = dialogue;
  if (bot.direct) return undefined;
  warn(
    `Memory is personal, and every member of ${bot.platform.title} channel ${bot.place.channel} could read its cards.`,
  );
  while (await ask?.confirm("Pair a private chat for them? No sends them to that channel.", true)) {
    const second = await pairWith(dialogue, bot);
    if (!second || second instanceof Refusal) continue;
    if (second.direct && second.user.id === bot.user.id) return second.place;
    warn("Send the code in a private chat with the bot, from the account that you paired before.");
  }
  return undefined;
}
