import { execFile } from "node:child_process";
import { randomBytes } from "node:crypto";
import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { machinesBehind } from "../../src/fleet/machines.js";
import { startFleet, tokenOf } from "../support/fleet.js";
import { create, DEPLOY, eventually, patch, REPLICAS, skillText } from "../support/sandbox.js";

const git = async (...args) =>
  (await promisify(execFile)("git", args, { env: { ...process.env, GIT_TERMINAL_PROMPT: "0" } })).stdout;
const headOf = async (fleet, query = "") => (await (await fleet.get(`/v1/store/head${query}`)).json()).commit;

async function clone({ sandbox, url }, token = tokenOf("laptop")) {
  const dir = mkdtempSync(join(sandbox.root, "clone-"));
  await git("clone", "--quiet", `${url.replace("//", `//any:${token}@`)}/v1/store.git`, dir);
  return {
    dir,
    files: (await git("-C", dir, "ls-files")).trim().split("\n"),
    show: (path) => git("-C", dir, "show", `HEAD:${path}`),
  };
}

test("a clone has what is approved, and no drift, waiting change or own file", async () => {
  const files = {
    "devops/deploy/SKILL.md": DEPLOY,
    "devops/deploy/.env": "PASSWORD=hunter2\n",
    "devops/deploy/.envrc": "export PASSWORD=hunter2\n",
    "devops/deploy/notes/today.txt": "private\n",
  };
  const fleet = await startFleet({ files, skills: { ignore: ["notes/**"] } });
  const gate = await fleet.sandbox.gate();
  await eventually(() => expect(gate.ledger.baselinedStores.keys()).toHaveLength(1));
  await fleet.sandbox.propose(create("waiting"));
  fleet.sandbox.write("devops/deploy/SKILL.md", `${DEPLOY}- Drift.\n`);
  fleet.sandbox.write("planted/SKILL.md", skillText("planted"));

  const { files: cloned, show } = await clone(fleet);

  expect(cloned).toEqual(["devops/deploy/SKILL.md"]);
  expect(await show("devops/deploy/SKILL.md")).toBe(DEPLOY);
});

test("its history starts at the first fetch, and its messages are change ids", async () => {
  const fleet = await startFleet();
  await fleet.approve({ ...REPLICAS, summary: "Before anybody followed" });
  expect(existsSync(join(fleet.sandbox.root, "state/published"))).toBe(false);
  await headOf(fleet);
  const script = { base64: btoa("#!/bin/sh\n"), executable: true };
  const { id } = await fleet.approve({
    action: "put",
    name: "notes",
    files: { "SKILL.md": skillText("notes"), 'a "b".sh': script },
  });

  const { dir } = await clone(fleet);

  expect(await git("-C", dir, "log", "--format=%an: %B", "-z")).toBe(
    `skillgate: ${id}\n\0skillgate: Approved skills\n\0`,
  );
  expect(statSync(join(dir, 'notes/a "b".sh')).mode & 0o100).toBe(0o100);
});

test("a store that is too large for an answer to be kept is cloned whole", async () => {
  const noise = randomBytes(3 << 20);
  const { dir } = await clone(await startFleet({ files: { "deploy/SKILL.md": DEPLOY, "deploy/noise.bin": noise } }));
  expect(readFileSync(join(dir, "deploy/noise.bin")).equals(noise)).toBe(true);
});

test("it needs a token, takes no push, and is never a store of single files", async () => {
  const stores = { memory: { files: ["MEMORY.md"] } };
  const fleet = await startFleet({ stores, agents: { diarist: { token: tokenOf("diarist"), store: "memory" } } });
  await expect(clone(fleet, "wrong")).rejects.toThrow("Authentication failed");
  await expect(clone(fleet, tokenOf("diarist"))).rejects.toThrow("403");
  await expect(git("-C", (await clone(fleet)).dir, "push", "origin", "main:other")).rejects.toThrow("only be fetched");
  expect((await fleet.get("/v1/store.git/HEAD")).status).toBe(404);
  const basic = { authorization: `Basic ${btoa(`any:${tokenOf("laptop")}`)}` };
  expect((await fetch(`${fleet.url}/v1/changes`, { headers: basic })).status).toBe(401);
});

test.each([
  ["removed", (repository) => rmSync(repository, { recursive: true })],
  ["damaged", (repository) => rmSync(join(repository, "objects"), { recursive: true })],
])("a repository that is %s is made again", async (_, harm) => {
  const fleet = await startFleet();
  const laptop = await fleet.join();
  const published = join(fleet.sandbox.root, "state/published");
  harm(join(published, readdirSync(published)[0]));
  await fleet.approve(REPLICAS);

  await eventually(() => laptop.sync());

  expect(laptop.files()).toEqual(fleet.sandbox.files());
});

test("a request for the next head is answered by an approval", async () => {
  const fleet = await startFleet();
  const first = await headOf(fleet);
  const next = headOf(fleet, `?after=${first}`);
  await fleet.approve(REPLICAS);
  expect(await next).not.toBe(first);
});

test("a store that has vanished is not published as an empty one", async () => {
  const fleet = await startFleet({ skills: { evolution_mode: "auto" } });
  const laptop = await fleet.join();
  await fleet.stop();
  rmSync(fleet.sandbox.store, { recursive: true });
  await fleet.start();

  expect(await laptop.run(["sync"])).toMatchObject({ code: 3, stderr: expect.stringContaining("has vanished") });
  expect(laptop.read()).toBe(DEPLOY);
});

test("a machine is behind from the first approval that it lacks until it has synced", async () => {
  const fleet = await startFleet({ machines: ["laptop", "server", "unused"] });
  const [laptop, server, gate] = [await fleet.join("laptop"), await fleet.join("server"), await fleet.sandbox.gate()];
  const behind = (...names) => eventually(() => expect(machinesBehind(gate).map(({ name }) => name)).toEqual(names));
  await behind();
  await fleet.approve(REPLICAS);
  await laptop.sync();
  await behind("server");
  const [{ behindSince }] = machinesBehind(gate);

  await fleet.approve(patch("cold", "cool"));
  await behind("server", "laptop");

  expect(machinesBehind(gate)[0]).toEqual({ name: "server", store: "default", behindSince });
  await server.sync();
  await behind("laptop");
  const metrics = await (await fleet.get("/metrics")).text();
  expect(metrics).toContain('skillgate_machine_behind_seconds{store="default",machine="server"} 0\n');
  expect(metrics).toMatch(/machine="laptop"} (?!0\n)/);
});
