import { nearestSpelling } from "../../base/text.js";
import type { Config } from "../../config/config.js";
import type { StoreConfig } from "../../config/store.js";
import { type Gate, idleSkillGlobs, ruleHiding, type Store, unknownOrigins } from "../../gate/index.js";
import { type Result, some, warning } from "./check.js";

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
