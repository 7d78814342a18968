import { appendFileSync, mkdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { configInForce, configReloader, needsRestart } from "../../src/config/reload.js";
import { apply } from "../../src/gate/decide/decide.js";
import { policyFor } from "../../src/gate/policy/rules.js";
import { propose } from "../../src/gate/propose/propose.js";
import { configLoader, loadConfig } from "../../src/load-config.js";
import { REPLICAS, Sandbox } from "../support/sandbox.js";

const SETTINGS = {
  stores: { docs: { dir: "docs" }, ops: { dir: "ops" } },
  approvers: { owner: { telegram: [1, 2], local: "deploy" }, oncall: { telegram: 3 } },
  telegram: {
    token: "1:bot",
    channels: [
      { id: -1, personal: true },
      { id: -2, stores: ["docs", "ops"] },
    ],
  },
  http: {
    agents: { builder: { token: "${BUILDER}", stores: ["docs", "ops"] }, writer: { token: "w", store: "docs" } },
  },
};

/** Follows the config as a gateway does. */
function running(extra = {}) {
  const sandbox = new Sandbox({ ...SETTINGS, ...extra });
  const secrets = join(sandbox.root, "secrets.env");
  writeFileSync(secrets, "BUILDER=b\n");
  let config = loadConfig(sandbox.config, { secrets: true });
  const reload = configReloader(configLoader, config, { secrets: true });
  async function inForce() {
    config = configInForce(configLoader, config, await reload());
    return config;
  }
  function edit(change, mistake = "") {
    const settings = structuredClone({ ...SETTINGS, ...extra });
    change(settings);
    sandbox.configure(settings);
    appendFileSync(sandbox.config, mistake);
    return inForce();
  }
  return { sandbox, secrets, first: config, reload, inForce, edit };
}

/** One line for each thing that the config lets somebody do. */
function grantsOf({ approvers, platforms, http }) {
  return [
    ...approvers.flatMap(({ name, accounts }) =>
      Object.values(accounts)
        .flat()
        .map((id) => `${name} as ${id}`),
    ),
    ...platforms.telegram.channels.flatMap(({ id, stores = ["default", "docs", "ops"], personal }) =>
      [...stores, ...(personal ? ["personal text"] : [])].map((store) => `${id} gets ${store}`),
    ),
    ...http.agents.flatMap(({ tokens, store, stores }) => [store, ...stores].map((each) => `${tokens} writes ${each}`)),
  ];
}

const lostBetween = (before, after) => grantsOf(before).filter((grant) => !grantsOf(after).includes(grant));
const BUILDERS = ["b writes default", "b writes docs", "b writes ops"];
const FIRST_CHANNEL = ["-1 gets default", "-1 gets docs", "-1 gets ops", "-1 gets personal text"];
const SECOND_CHANNEL = ["-2 gets docs", "-2 gets ops"];
const TYPO = "gaurd: {}\n";

describe.each([
  ["a sound edit", ""],
  ["an edit with an unknown key", TYPO],
  ["an edit that is not YAML", "guard: [\n"],
])("%s takes away", (_, mistake) => {
  test.each([
    ["an approver", (settings) => delete settings.approvers.oncall, ["oncall as 3"]],
    ["an account", (settings) => settings.approvers.owner.telegram.pop(), ["owner as 2"]],
    ["a shell user", (settings) => delete settings.approvers.owner.local, ["owner as deploy"]],
    ["an agent", (settings) => delete settings.http.agents.builder, BUILDERS],
    ["a replaced token", ({ http }) => Object.assign(http.agents.builder, { token: "new" }), BUILDERS],
    ["a token's store", (settings) => settings.http.agents.builder.stores.pop(), ["b writes ops"]],
    ["all of HTTP", (settings) => delete settings.http, [...BUILDERS, "w writes docs"]],
    ["a channel", (settings) => settings.telegram.channels.pop(), SECOND_CHANNEL],
    ["a channel's store", (settings) => settings.telegram.channels[1].stores.pop(), ["-2 gets ops"]],
    [
      "personal text from a group",
      (settings) => delete settings.telegram.channels[0].personal,
      ["-1 gets personal text"],
    ],
    [
      "all but one store of a channel",
      ({ telegram }) => Object.assign(telegram.channels[0], { stores: "docs" }),
      ["-1 gets default", "-1 gets ops"],
    ],
    [
      "a whole platform",
      (settings) => delete settings.telegram,
      ["owner as 1", "owner as 2", "oncall as 3", ...FIRST_CHANNEL, ...SECOND_CHANNEL],
    ],
  ])("%s", async (_, change, lost) => {
    const { first, edit } = running();
    const config = await edit(change, mistake);
    expect(lostBetween(first, config)).toEqual(lost);
    expect(config.rejection !== undefined).toBe(mistake !== "");
  });
});

describe("a rejected edit", () => {
  const grantMore = ({ approvers, telegram, http }) => {
    approvers.guest = { telegram: 4 };
    approvers.oncall.local = "root";
    telegram.channels = [telegram.channels[0], { id: -2, personal: true }, -3];
    http.agents.writer.stores = "ops";
    http.agents.guest = { token: "g" };
  };

  test("grants nothing until it is mended", async () => {
    const { first, edit } = running();
    expect(grantsOf(await edit(grantMore, TYPO))).toEqual(grantsOf(first));
    expect(grantsOf(await edit(grantMore))).toEqual(
      expect.arrayContaining(["guest as 4", "oncall as root", "-2 gets default", "-3 gets ops", "g writes default"]),
    );
  });

  test("does not give back what an earlier one took", async () => {
    const { first, edit } = running();
    await edit((settings) => delete settings.approvers.oncall, TYPO);
    expect(lostBetween(first, await edit(() => {}, TYPO))).toEqual(["oncall as 3"]);
  });

  test("takes a removed store from the tokens that still name it", async () => {
    const { first, edit } = running();
    const config = await edit((settings) => delete settings.stores.docs);
    expect(config.rejection).toContain("which is no store");
    expect(lostBetween(first, config)).toEqual(["b writes docs", "w writes docs"]);
  });

  test("drops a channel whose own entry cannot be read", async () => {
    const { first, edit } = running();
    const config = await edit(({ telegram }) => Object.assign(telegram.channels[0], { store: "docs" }));
    expect(lostBetween(first, config)).toEqual(FIRST_CHANNEL);
  });

  test.each([
    ["stricter", "auto", "confirm"],
    ["looser", "confirm", "auto"],
  ])("with a %s mode leaves a change held", async (_, before, after) => {
    const { sandbox, edit } = running({ skills: { evolution_mode: before } });
    const gate = await sandbox.gate();
    await gate.reconfigure(await edit(({ skills }) => Object.assign(skills, { evolution_mode: after }), TYPO));
    expect(await propose(gate, REPLICAS, { origin: "cli" })).toMatchObject({ status: "pending" });
  });

  test("takes a person out of a rule", async () => {
    const { sandbox, edit } = running({ skills: { rules: [{ approvers: ["owner", "oncall"] }] } });
    const gate = await sandbox.gate();
    const { id } = await propose(gate, REPLICAS, { origin: "cli" });
    await gate.reconfigure(await edit(({ skills }) => skills.rules[0].approvers.pop(), TYPO));
    const as = (name, id) => ({ by: { name, via: "telegram", account: `telegram:${id}` } });
    expect(await apply(gate, id, as("oncall", 3))).toMatchObject({ code: "not_allowed" });
    expect(await apply(gate, id, as("owner", 1))).toMatchObject({ state: "applied" });
  });
});

test.each([
  ["changed in", "BUILDER=new\n"],
  ["removed from", ""],
])("a token that is %s secrets.env is gone", async (_, text) => {
  const { first, secrets, inForce } = running();
  await inForce();
  writeFileSync(secrets, text);
  expect(lostBetween(first, await inForce())).toEqual(BUILDERS);
});

test.each([
  ["empty", (file) => writeFileSync(file, "")],
  ["cut short", (file) => writeFileSync(file, "skills: [")],
  ["gone", (file) => rmSync(file)],
])("a file that is %s changes nothing", async (_, spoil) => {
  const { sandbox, first, inForce } = running();
  spoil(sandbox.config);
  expect(await inForce()).toEqual({ ...first, rejection: expect.stringContaining(sandbox.config) });
});

test("a problem that is mended outside the file is over", async () => {
  const { sandbox, edit, inForce } = running();
  const link = join(sandbox.root, "more");
  symlinkSync(sandbox.store, link);
  expect((await edit(({ stores }) => Object.assign(stores, { more: { dir: "more" } }))).rejection).toContain(
    "overlaps",
  );
  rmSync(link);
  mkdirSync(link);
  expect((await inForce()).rejection).toBeUndefined();
});

test.each([
  ["a new channel", false, ({ telegram }) => telegram.channels.push(-3)],
  ["a removed agent", false, ({ http }) => delete http.agents.writer],
  ["a bot's new token", true, ({ telegram }) => Object.assign(telegram, { token: "2:bot" })],
  ["a new port", true, ({ http }) => Object.assign(http, { listen: 9 })],
])("%s needs a restart: %s", async (_, expected, change) => {
  const { first, edit, reload } = running();
  await edit(change);
  expect(needsRestart(first, (await reload()).config)).toBe(expected);
});

test("a rejected file takes away an old token and a group's member, and adds neither", async () => {
  const { edit } = running({
    groups: { infra: ["owner", "oncall"] },
    skills: { rules: [{ approvers: "infra" }] },
    http: { agents: { builder: { token: ["new", "old"] } } },
  });
  const { http, stores, rejection } = await edit((settings) => {
    settings.groups.infra = ["owner", "intern"];
    settings.http.agents.builder = { token: ["newer", "new"], owner: "oncall" };
  }, "mistake: true\n");
  expect([rejection, http.agents]).toMatchObject([expect.any(String), [{ tokens: ["new"], owners: ["oncall"] }]]);
  const effects = [{ folder: "deploy", itemKind: "skill", action: "edit", origin: "mcp" }];
  expect(policyFor(stores[0], { effects }).requirements.map(({ approvers }) => approvers)).toEqual([
    ["owner"],
    ["owner"],
  ]);
});
