import { writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { expect, test } from "vitest";
import { EVERY_PROJECT } from "../../src/config/store-lookup.js";
import { loadConfig } from "../../src/load-config.js";
import { Sandbox } from "../support/sandbox.js";

function load(text) {
  const { config } = new Sandbox();
  writeFileSync(config, text);
  return loadConfig(config);
}

test("projects take a store's keys, and keep their waiting changes out of the repositories", () => {
  const { projects, stateDir } = load("projects: { under: ~/code, evolution_mode: confirm, git: { commit: true } }");
  expect(projects).toMatchObject({
    under: [join(homedir(), "code")],
    settings: { mode: "confirm", host: "generic", git: { commit: true }, pendingDir: join(stateDir, "pending") },
  });
});

test.each([
  ["projects: { evolution_mode: confirm }", "projects.under is missing"],
  ["projects: { under: [] }", "projects.under is an empty list"],
  ["projects: { under: ~/code, dir: skills }", "projects.dir is not a known key"],
  ["projects: { under: ~/code, git: { push: true } }", "projects.git.push is not a known key"],
  ["projects: { under: ~/code, rules: [{ approvers: owner, mode: auto }] }", "nobody would be asked"],
  ["projects: { under: ~/code/api/.claude/skills }", "which is a skills folder"],
  ["{ projects: { under: ~/code }, stores: { projects: { dir: x } } }", "stores.projects is the name of"],
  ["{ projects: { under: ~/code }, state_dir: ~/code/api/.claude/skills/state }", "state_dir lies inside"],
  ["{ projects: { under: ~/code }, http: { agents: { ci: { token: t, store: projects } } } }", "must be one store"],
  ["{ projects: { under: ~/code }, http: { agents: { ci: { token: t, stores: ~/work } } } }", "is not beneath"],
  ["{ projects: { under: ~/code }, http: { agents: { ci: { token: t, stores: project } } } }", 'mean "projects"?'],
])("%s is refused", (text, problem) => {
  expect(() => load(text)).toThrow(problem);
});

test("a folder of projects has one name in a list of stores, however it is spelled", () => {
  const stores = ["~/code/work/api", "code/work/api/", "work/api", "~/code/work/api/.claude/skills", "projects"];
  const config = { projects: { under: ["~/code", "~/code/work"] }, http: { agents: { ci: { token: "t", stores } } } };
  expect(load(JSON.stringify(config)).http.agents[0].stores).toEqual([
    ...Array(3).fill("code/work/api/"),
    "code/work/api/.claude/skills",
    EVERY_PROJECT,
  ]);
});
