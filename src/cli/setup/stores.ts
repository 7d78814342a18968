import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { findPlaces, type Place } from "../../agents/coverage/places.js";
import { expandHome, withTilde } from "../../base/home.js";
import { counted } from "../../base/text.js";
import { visible } from "../../chat/text.js";
import { overlap } from "../../config/cross-check.js";
import { ConfigError } from "../../config/error.js";
import { holds } from "../../skills/paths.js";
import { absentOwnerOf } from "../checks/remedies.js";
import { installedHosts } from "./agents.js";
import type { Dialogue } from "./dialogue.js";
import { type NewStore, newStoreAt, pathProblem, storeProblem } from "./new-store.js";

const ANOTHER = "another";

type Ask = Dialogue["ask"];

interface Offer {
  value: string;
  label: string;
  hint?: string;
  isDefault: boolean;
}

/** `own` are skillgate's own files and folders, which no store may hold. Folders that are `given` are all that is gated, unless a person is asked. */
export async function chooseStores({ ask }: Dialogue, given: string[] | undefined, own: string[]) {
  const stores: NewStore[] = [];
  const problemWith = (typed: string) => storeProblem(typed, stores, own);
  const add = (typed: string) => {
    const problem = problemWith(typed);
    if (problem) throw new ConfigError(problem);
    stores.push(newStoreAt(resolve(expandHome(typed)), stores));
  };
  const offerable = (places: Place[]) =>
    places
      .filter(({ path }) => !problemWith(path))
      .filter((place, _, all) => !all.some((other) => other !== place && holds(other.realPath, place.realPath)));

  const survey = () =>
    findPlaces(
      installedHosts(),
      stores.map(({ dir }) => dir),
    );
  const found = given ? [] : offerable((await survey()).filter(({ kind }) => kind === "user" || kind === "plugin"));
  const offers = found.map(agentsFolderOffer);
  if (ask && offers.length > 0) offers.push({ value: ANOTHER, label: "Another folder", isDefault: false });
  const picked = given ?? (await choose(ask, "Which skills should be gated?", offers));
  for (const dir of picked) if (given || dir !== ANOTHER) add(dir);
  if (stores.length < picked.length || stores.length === 0) {
    if (!ask) throw new ConfigError("No agent was found on this machine. Name its skills folder with --dir.");
    add(await ask.text(`${found.length > 0 ? "" : "No agent was found. "}Which folder holds the skills?`, problemWith));
  }
  if (given && !ask) return { stores, projects: [] };

  const places = await survey();
  const isChosen = ({ path }: Place) => stores.some(({ dir }) => overlap(dir, path));
  const isLinked = (place: Place) => place.kind === "link" || place.links.some(({ from }) => isChosen(from));
  const targets = offerable(places.filter((place) => ["link", "user"].includes(place.kind) && isLinked(place)));
  const question = "Links lead to these folders, and an edit there would go round the gate. Which should be gated too?";
  for (const dir of await choose(ask, question, targets.map(linkTargetOffer))) add(dir);
  const projects = await choose(ask, "Repositories have skills too. Which should be gated?", projectsOffers(places));
  return { stores, projects };
}

async function choose(ask: Ask, question: string, offers: Offer[]): Promise<string[]> {
  const defaults = offers.filter(({ isDefault }) => isDefault).map(({ value }) => value);
  return ask && offers.length > 0 ? ask.some(question, offers, defaults) : defaults;
}

function agentsFolderOffer({ path, kind, hosts }: Place): Offer {
  const label = `${hosts.map(({ title }) => title).join(", ")}: ${withTilde(path)}`;
  if (kind === "plugin") return { value: path, label, hint: "every update of a plugin is reported", isDefault: false };
  // Making the folder would make its agent look installed.
  return { value: path, label, ...(!existsSync(path) && { hint: "will be created" }), isDefault: !absentOwnerOf(path) };
}

function linkTargetOffer({ path, links }: Place): Offer {
  const label = `${visible(withTilde(path))}${links.length > 0 ? ` (${counted(links.length, "link")})` : ""}`;
  return { value: path, label, isDefault: true };
}

function projectsOffers(places: Place[]): Offer[] {
  const repositories = new Map<string, Set<string>>();
  for (const { kind, project } of places) {
    if (kind !== "project" || !project || pathProblem(project.under)) continue;
    repositories.set(project.under, (repositories.get(project.under) ?? new Set()).add(project.path));
  }
  return [...repositories].map(([under, { size }]) => ({
    value: under,
    label: `${visible(withTilde(under))} (${size} with skills, and any new one)`,
    isDefault: true,
  }));
}
