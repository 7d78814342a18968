import { counted, nearestSpelling } from "../../base/text.js";
import { runOutsideScanner } from "../../checks/outside-scanner.js";
import type { Approver, Config } from "../../config/config.js";
import type { StoreConfig } from "../../config/store.js";
import { isAmong } from "../../config/store-lookup.js";
import { type Gate, idleSkillGlobs, modesOf, ruleHiding, type Store, unknownOrigins } from "../../gate/index.js";
import { RULE_IDS } from "../../guard/rules/all.js";
import { SKILL_FILE } from "../../skills/files.js";
import { failed, ok, orElseOk, type Result, some, warning } from "../check-result.js";

export function checkApprovers(config: Config, stores: readonly StoreConfig[]): Result[] {
  const platforms = Object.keys(config.platforms);
  const isOn = (places: string[]) => (approver: Approver) => places.some((place) => approver.accounts[place]?.length);
  const inChat = config.approvers.filter(isOn(platforms)).map(({ name }) => name);
  const reachable = config.approvers.filter(isOn([...platforms, "local"])).map(({ name }) => name);

  // A platform on which nobody decides may be there to be read, as long as there is another.
  const deaf = platforms
    .filter((platform) => !config.approvers.some(isOn([platform])))
    .map((platform) =>
      (inChat.length > 0 ? warning : failed)(
        `Nobody may approve on ${platform}. Send "/skills whoami" to the bot while the gateway runs, and add that id under approvers.`,
      ),
    );
  return orElseOk(
    [
      ...deaf,
      ...ownerProblems(config, reachable),
      ...stores.flatMap((store) => [...ruleProblems(store, reachable), ...unannounced(config, store)]),
      ...(config.projects ? ruleProblems(config.projects.settings, reachable) : []),
    ],
    platforms.length > 0
      ? `These may approve from chat: ${inChat.join(", ")}.`
      : "No platform is configured, so changes are decided in the terminal.",
  );
}

function* ownerProblems({ http, approvers }: Config, reachable: string[]): Iterable<Result> {
  for (const { name, owners } of http?.agents ?? []) {
    for (const owner of owners.filter((each) => approvers.every((approver) => approver.name !== each)))
      yield failed(
        `The owner of the agent "${name}", "${owner}", is no approver, so no vote is ruled out. Correct the name.`,
      );
    if (owners.length > 0 && reachable.every((person) => owners.includes(person)))
      yield failed(
        `Nobody but its owner could approve the changes of the agent "${name}", so they stay held. Add an approver.`,
      );
  }
}

function* ruleProblems({ name, rules }: StoreConfig, reachable: string[]): Iterable<Result> {
  for (const [index, { mode, approvals = 1, approvers }] of rules.entries()) {
    if (mode === "readonly" || (approvals === 1 && !approvers)) continue;
    const able = reachable.filter((person) => approvers?.includes(person) ?? true);
    if (able.length >= approvals) continue;
    const who = able.length > 0 ? `only ${able.join(", ")}` : "nobody";
    yield failed(
      `Rule ${index + 1} of the store "${name}" needs ${counted(approvals, "approval")}, and ${who} can give one, so what it matches stays held. Ask for fewer, or give its approvers an id on a configured platform, or a user name under "local".`,
    );
  }
}

function* unannounced({ platforms }: Config, store: StoreConfig): Iterable<Result> {
  const channels = Object.values(platforms).flatMap((platform) => platform.channels);
  const isHeard = channels.some(({ stores }) => isAmong(stores, store.name));
  if (channels.length === 0 || isHeard || !modesOf(store).has("confirm")) return;
  yield warning(`No channel gets the cards of the store "${store.name}". Add it to a channel's stores.`);
}

/** Finds the rules that are valid, but do not do what they seem to. */
export function* checkRules(gate: Gate): Iterable<Result> {
  const { config } = gate;
  const skillsIn = (stores: Store[]) => stores.flatMap(({ skills }) => skills.index.all());
  for (const store of gate.stores.filter(({ project, rules }) => !project && rules.length > 0)) {
    yield* problemsIn(config, store, skillsIn([store]));
  }
  const shared = config.projects?.settings;
  if (shared?.rules.length) yield* problemsIn(config, shared, skillsIn(gate.stores.filter(({ project }) => project)));
}

function* problemsIn(config: Config, store: StoreConfig, skills: string[]): Iterable<Result> {
  const people = config.approvers.map(({ name }) => name);
  for (const [index, rule] of store.rules.entries()) {
    const problem = (text: string) => warning(`Rule ${index + 1} of the store "${store.name}" ${text}`);
    for (const name of rule.approvers?.filter((each) => !people.includes(each)) ?? []) {
      const near = nearestSpelling(name, people);
      const remedy = near ? `Did you mean "${near}"?` : 'Add that person under "approvers", or take the name out.';
      yield problem(`names "${name}", who is no approver and so never counts. ${remedy}`);
    }
    const origins = unknownOrigins(config, rule);
    if (origins.length > 0) {
      yield problem(
        `names the origin ${some(origins)}, which is no agent under http.agents. Correct it, or add the agent.`,
      );
    }
    const idle = idleSkillGlobs(store, rule, skills);
    if (idle.length > 0) {
      const remedy = 'Unless it is for skills to come, correct it. A folder of skills ends in a slash, as in "infra/".';
      yield problem(`matches no ${store.files ? "file" : "skill"} with ${some(idle)}. ${remedy}`);
    }
    const earlier = ruleHiding(store, rule, skills);
    if (earlier) {
      const number = store.rules.indexOf(earlier) + 1;
      yield problem(
        `is hidden by rule ${number}, which comes first and matches all that it does. Move it up, or remove it.`,
      );
    }
  }
}

const SAMPLE = "---\nname: sample\ndescription: Use when checking that the scanner runs.\n---\n\n1. Say hello.\n";

export async function checkGuard({ guard: { allow, command }, unset }: Config): Promise<Result[]> {
  if (unset.some(({ section }) => section === "guard")) return [];
  const results = allow
    .filter(({ rule }) => !RULE_IDS.includes(rule))
    .map(({ skill, rule }) => {
      const near = nearestSpelling(rule, RULE_IDS, 0.6);
      const remedy = near ? `Did you mean "${near}"?` : 'Copy the id from the finding, as "skillgate scan" shows it.';
      const problem = `guard.allow names "${rule}" for ${skill}, which is not one of the guard's rules`;
      // An outside scanner does not say which rules it has.
      return command
        ? warning(`${problem}, though it may be the scanner's. ${remedy}`)
        : failed(`${problem}. ${remedy}`);
    });
  if (results.length === 0 && allow.length > 0) results.push(ok("Every rule in guard.allow exists."));
  if (command) results.push(await tryScanner(command));
  return results;
}

async function tryScanner(command: string[]): Promise<Result> {
  const after = new Map([[SKILL_FILE, { bytes: Buffer.from(SAMPLE), mode: 0o644 }]]);
  const scan = await runOutsideScanner(command, { name: "sample", before: new Map(), after });
  if (!("problem" in scan)) return ok(`${command[0]} scanned a sample skill.`);
  return failed(
    `Every card would say "not scanned": ${scan.problem}. guard.command must name a program, by its full path or on PATH, that prints SARIF for {dir}.`,
  );
}
