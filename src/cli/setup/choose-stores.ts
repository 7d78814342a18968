import { existsSync } from "node:fs";
import { basename, resolve } from "node:path";
import { type AgentPlace, findPlaces, projectFilesOf } from "../../agents/coverage/places.js";
import { expandHome, withTilde } from "../../base/home.js";
import { counted } from "../../base/text.js";
import { visible } from "../../chat/text.js";
import { overlap } from "../../config/cross-check.js";
import { ConfigError } from "../../config/error.js";
import { holds } from "../../skills/paths.js";
import type { Gated } from "./config-writer.js";
import { pathProblem, storeProblem } from "./config-writer.js";
import type { Dialogue } from "./dialogue.js";
import { absentOwnerOf, installedHosts } from "./installed-agents.js";

const ANOTHER = "another";

type Ask = Dialogue["ask"];

interface Offer {
  value: string;
  label: string;
  hint?: string;
  isDefault: boolean;
}

/**
 * `own` are skillgate's own files and folders, which no store may hold. Folders that are `given` are all that is gated,
 * unless a person is asked.
 */
export async function chooseStores({ ask }: Dialogue, given: string[] | undefined, own: string[]) {
  const stores: string[] = [];
  const problemWith = (typed: string) => storeProblem(typed, stores, own);
  const add = (typed: string) => {
    const problem = problemWith(typed);
    if (problem) throw new ConfigError(problem);
    stores.push(resolve(expandHome(typed)));
  };
  const offerable = (places: AgentPlace[]) =>
    places
      .filter(({ path }) => !problemWith(path))
      .filter((place, _, all) => !all.some((other) => other !== place && holds(other.realPath, place.realPath)));

  const survey = () => findPlaces(installedHosts(), stores);
  const found = given ? [] : offerable(survey().filter(({ kind }) => kind === "user" || kind === "plugin"));
  const offers = found.map(agentsFolderOffer);
  if (ask && offers.length > 0) offers.push({ value: ANOTHER, label: "Another folder", isDefault: false });
  const picked = given ?? (await choose(ask, "Which skills should be gated?", offers));
  for (const dir of picked) if (given || dir !== ANOTHER) add(dir);
  if (stores.length < picked.length || stores.length === 0) {
    if (!ask) throw new ConfigError("No agent was found on this machine. Name its skills folder with --dir.");
    add(await ask.text(`${found.length > 0 ? "" : "No agent was found. "}Which folder holds the skills?`, problemWith));
  }
  if (given && !ask) return { stores, projects: [] };

  const places = survey();
  const isChosen = ({ path }: AgentPlace) => stores.some((dir) => overlap(dir, path));
  const isLinked = (place: AgentPlace) => place.kind === "link" || place.links.some(({ from }) => isChosen(from));
  const targets = offerable(places.filter((place) => ["link", "user"].includes(place.kind) && isLinked(place)));
  const question = "Links lead to these folders, and an edit there would go round the gate. Which should be gated too?";
  for (const dir of await choose(ask, question, targets.map(linkTargetOffer))) add(dir);
  const projects = await choose(ask, "Repositories have skills too. Which should be gated?", projectsOffers(places));
  return { stores, projects };
}

/** Nothing is ticked, so with nobody to ask nothing is chosen. */
export async function chooseFiles({ ask }: Dialogue, stores: string[], projects: string[]): Promise<Gated[]> {
  const hosts = installedHosts();
  const offer = (label: string, patterns: string[], hint?: string) => {
    const files = patterns.filter((pattern) => !pattern.includes("${") && !stores.some((dir) => overlap(dir, pattern)));
    const names = files.map((file) => (file.includes("*") ? withTilde(file) : basename(file))).join(", ");
    return files.length > 0 ? [{ value: label, label, hint: hint ?? names, files, isDefault: false }] : [];
  };
  const ofUser = hosts.flatMap(({ title, instructionFiles = [], memoryFiles = [] }) => [
    ...offer(`${title}: instruction files`, instructionFiles),
    ...offer(`${title}: memory`, memoryFiles, "plain additions go live, and come in one digest a day"),
  ]);
  const files = projects.length > 0 ? [...new Set(hosts.flatMap(projectFilesOf))] : [];
  const ofProjects = {
    value: "projects",
    label: "Your repositories: instruction files",
    hint: files.join(", "),
    isDefault: false,
  };
  const question = "An agent can also instruct itself outside its skills. Gate any of these too?";
  const picked = await choose(ask, question, [...ofUser, ...(files.length > 0 ? [ofProjects] : [])]);
  return [
    { files: ofUser.flatMap((each) => (picked.includes(each.value) ? each.files : [])) },
    ...projects.map((under) => ({ under, files: picked.includes(ofProjects.value) ? files : [] })),
  ];
}

async function choose(ask: Ask, question: string, offers: Offer[]): Promise<string[]> {
  const defaults = offers.filter(({ isDefault }) => isDefault).map(({ value }) => value);
  return ask && offers.length > 0 ? ask.some(question, offers, defaults) : defaults;
}

function agentsFolderOffer({ path, kind, hosts }: AgentPlace): Offer {
  const label = `${hosts.map(({ title }) => title).join(", ")}: ${withTilde(path)}`;
  if (kind === "plugin") return { value: path, label, hint: "every update is reported", isDefault: false };
  // Making the folder would make its agent look installed.
  return { value: path, label, ...(!existsSync(path) && { hint: "will be created" }), isDefault: !absentOwnerOf(path) };
}

function linkTargetOffer({ path, links }: AgentPlace): Offer {
  const label = `${visible(withTilde(path))}${links.length > 0 ? ` (${counted(links.length, "link")})` : ""}`;
  return { value: path, label, isDefault: true };
}

function projectsOffers(places: AgentPlace[]): Offer[] {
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
