import { existsSync } from "node:fs";
import { basename } from "node:path";
import type { Status } from "../../agents/coverage/places.js";
import { withTilde } from "../../base/home.js";
import { counted } from "../../base/text.js";
import { visible } from "../../chat/text.js";
import { some } from "../check-result.js";
import { typedPath } from "./files.js";
import { commandLine } from "./installed-agents.js";
import type { Coverage, Covered, Gap } from "./survey.js";

const STATUSES: Status[] = ["gated", "watched", "open"];
const EXCEPTIONS = ", except for what its rules let through";
const INDENT = " ".repeat(11);

export function coverageLines({ places, hookGaps }: Coverage): string[] {
  const counts = STATUSES.map((status) => `${places.filter((each) => each.status === status).length} ${status}`);
  const hasProjects = places.some(({ place }) => place.hosts.some((host) => host.projectSkillsDirs.length > 0));
  return [
    `Coverage: agents load skills from ${counted(places.length, "place")} (${counts.join(", ")}).`,
    ...placeLines(places),
    ...(hookGaps.length > 0 ? ["  No place is gated while an agent can go round the gate:"] : []),
    ...hookGaps.map((gap) => `    ${adviceOn(gap)}`),
    ...(hasProjects ? ["  An agent can also start a skills folder in any repository outside projects.under."] : []),
  ];
}

/** Nobody has to gate these, so all that have one status share a line, and the projects' files another. */
export function fileLines({ files }: Coverage, configFile: string | undefined): string[] {
  const lines = STATUSES.flatMap((status) =>
    [false, true].flatMap((isOfProjects) => {
      const group = files.filter(
        (each) => each.status === status && (each.place.project !== undefined) === isOfProjects,
      );
      if (group.length === 0) return [];
      const folders = [...new Set(group.flatMap(({ place }) => place.project?.under ?? []))];
      const names = some([...new Set(group.map(({ place }) => (isOfProjects ? place.path : withTilde(place.path))))]);
      const where = isOfProjects ? ` beneath ${some(folders.map(withTilde))}` : "";
      const hasExceptions = status === "gated" && group.some((each) => each.hasExceptions);
      const projects = isOfProjects
        ? ` --projects ${folders.length > 1 ? "FOLDER" : folders.map(typedPath).join("")}`
        : "";
      const advice = group.some(({ gap }) => gap?.commands)
        ? `To gate them: ${commandLine(`store add --usual-files${projects}`, configFile)}`
        : group.find(({ gap }) => gap)?.gap?.reason;
      return `  ${status.padEnd(8)} ${names}${where}${hasExceptions ? EXCEPTIONS : ""}${advice ? `. ${advice}` : ""}`;
    }),
  );
  return lines.length > 0 ? ["Instruction files and memory (optional):", ...lines] : [];
}

/** One entry for each place with its remedy, and one for all that are alike in the repositories beneath a folder. */
export function placeLines(places: Covered[]): string[] {
  const groups = new Map<string, [Covered, ...Covered[]]>();
  for (const covered of STATUSES.flatMap((status) => places.filter((each) => each.status === status))) {
    const { place, status, gap } = covered;
    const key = JSON.stringify([place.project?.under ?? place.path, place.kind, status, gap]);
    const group = groups.get(key);
    if (group) group.push(covered);
    else groups.set(key, [covered]);
  }
  return [...groups.values()].flatMap((group) => {
    const [{ status, gap, hasExceptions }] = group;
    const titles = new Set(group.flatMap(({ place }) => place.hosts.map(({ title }) => title)));
    const agents = titles.size > 0 ? ` (${[...titles].join(", ")})` : "";
    const exceptions = status === "gated" && hasExceptions ? EXCEPTIONS : "";
    return [`  ${status.padEnd(8)} ${nameOf(group)}${agents}${exceptions}`, ...(gap ? [INDENT + adviceOn(gap)] : [])];
  });
}

function nameOf(group: [Covered, ...Covered[]]): string {
  const [{ place }] = group;
  if (group.length === 1 || !place.project) {
    const links = ["link", "target"].includes(place.kind) ? place.links.map(({ path }) => withTilde(path)) : [];
    return some([withTilde(place.path)]) + (links.length > 0 ? `, through ${some(links)}` : "");
  }
  const names = new Set(group.map((each) => each.place.project?.path ?? ""));
  const folders = counted(group.length, place.kind === "commands" ? "commands folder" : "skills folder");
  return `${folders} beneath ${visible(withTilde(place.project.under))}, in ${some([...names].map((path) => basename(path)))}`;
}

/** A gated store makes its skills look safe, while an edit to a link's target changes one all the same. */
export function* openLinkProblems({ places }: Coverage): Iterable<string> {
  for (const { place, gap, linksFromGated: links } of places) {
    if (!gap || links.length === 0 || !existsSync(place.path)) continue;
    const lead = `${some(links.map(withTilde))} ${links.length === 1 ? "leads" : "lead"}`;
    const target = some([withTilde(place.path)]);
    yield `${lead} out of a gated store to ${target}, where an edit goes live unreviewed. ${adviceOn(gap)}`;
  }
}

function adviceOn({ reason, commands }: Gap): string {
  return [reason, commands && `Run: ${commands.join(" && ")}`].filter(Boolean).join(" ");
}

/** `command` is the one line after which nothing leaves the place open, if there is one. */
export function coverageJson(covered: Covered[], hookGaps: Gap[]) {
  return covered.map(({ place, status, gap }) => {
    const gaps = [...(gap ? [gap] : []), ...hookGaps];
    const isComplete = gaps.length > 0 && gaps.every(({ commands }) => commands);
    return {
      path: place.path,
      under: place.kind === "files" ? place.project?.under : undefined,
      agents: [...new Set(place.hosts.map(({ name }) => name))],
      status,
      command: isComplete ? [...new Set(gaps.flatMap(({ commands = [] }) => commands))].join(" && ") : undefined,
    };
  });
}
