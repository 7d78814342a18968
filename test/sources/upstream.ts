import { expect, onTestFinished, vi } from "vitest";
import { apply, discard, resolveConflict, undo } from "../../src/gate/index.js";
import { install } from "../../src/sources/install.js";
import { outdatedSkills, survey, trackedSkills } from "../../src/sources/outdated.js";
import { update } from "../../src/sources/update.js";
import { startGitServer } from "../support/git-server.js";
import { Sandbox, skillText } from "../support/sandbox.js";

export const PDF = skillText(
  "pdf",
  "1. Open the file.\n2. Read it.\n3. Check the fonts.\n4. Sum it up.\n5. Close it.\n",
);
export const MINE = ["Open the file.", "Open our file."] as const;
export const THEIRS = ["Close it.", "Close it gently."] as const;
export const UPSTREAM_FILE = "skills/pdf/SKILL.md";

const by = { name: "owner", via: "cli" };
export const OPERATOR = { role: "operator", by } as const;
export const APPROVER = { role: "approver", by } as const;
export const AGENT = { role: "agent", by: { name: "mcp", via: "agent" } } as const;

export async function gitServer() {
  const server = await startGitServer();
  onTestFinished(() => server.close());
  return server;
}

export function skipDays(days) {
  const later = Date.now() + days * 86_400_000;
  const [now, startedAt] = [vi.spyOn(Date, "now"), performance.now()];
  now.mockImplementation(() => Math.round(later + performance.now() - startedAt));
  onTestFinished(() => now.mockRestore());
}

/** A gate with an empty store, and an allowed repository on loopback that has the skill "pdf". */
export async function withUpstream(settings = {}, files: object = { [UPSTREAM_FILE]: PDF }) {
  const server = await gitServer();
  const repository = server.repository("acme/skills", files);
  const sources = { allow: [`${server.url}/acme/**`], ...settings.sources };
  const sandbox = new Sandbox({ ...settings, sources }, {});
  const gate = await sandbox.gate();
  const change = (id) => gate.changes.byId(id);
  const decision = (id) => ({ by, revision: change(id).revision });
  const scene = {
    ...{ server, repository, sandbox, gate, change },
    live: () => sandbox.read("pdf/SKILL.md"),
    editLocally: (from, to) => sandbox.write("pdf/SKILL.md", scene.live().replace(from, to)),
    publish: (text, ...rest) => repository.commit({ [UPSTREAM_FILE]: text }, ...rest),
    install: (request = {}, asker = OPERATOR) => install(gate, { source: repository.url, ...request }, asker),
    update: (options = { now: true }, asker = OPERATOR) => update(gate, { stores: gate.stores, ...options }, asker),
    outdated: async (asker = OPERATOR) =>
      outdatedSkills(await survey(gate, await trackedSkills(gate, gate.stores), asker)),
    apply: async (id) => expect(await apply(gate, id, decision(id))).toMatchObject({ state: "applied" }),
    discard: (id) => discard(gate, id, { by }),
    undo: (id) => undo(gate, id, { by }),
    resolve: (id, side) => resolveConflict(gate, id, { mine: "live", upstream: "proposed" }[side], decision(id)),
    async installed(request = {}) {
      for (const { id, status } of await scene.install(request)) if (status !== "applied") await scene.apply(id);
      return scene;
    },
  };
  return scene;
}
