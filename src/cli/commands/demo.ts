import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { Refusal } from "../../base/refusal.js";
import { counted } from "../../base/text.js";
import type { SessionSource } from "../../changes/session.js";
import { type Gate, openGate, propose } from "../../gate/index.js";
import { loadConfig } from "../../load-config.js";
import { SKILL_FILE } from "../../skills/files.js";
import { startGateway, terminalDestination, untilSignalled } from "../gateway.js";
import type { CommonOptions, Io } from "../io.js";
import { EXIT, type Exit } from "../io.js";
import { pairPhone, reviewOnPhone } from "../setup/phone-demo.js";

const skill = (name: string, description: string, body: string[]) =>
  ["---", `name: ${name}`, `description: ${description}`, "---", "", ...body, ""].join("\n");

/** The scratch store's skills, by the path of each file. */
export const DEMO_SKILLS = {
  "web/react-i18n-setup/SKILL.md": skill("react-i18n-setup", "Use when adding translations to a React app.", [
    "1. Install i18next and react-i18next.",
    "2. Put one JSON file per language in locales/.",
    "3. Wrap the app in the provider.",
  ]),
  "devops/deploy/SKILL.md": skill("deploy", "Use when releasing the service.", [
    "1. Build the image.",
    "2. Run the migrations on staging.",
    "3. Wait for the smoke test to pass.",
    "4. Promote the image to production.",
  ]),
};

/** A good patch, a new skill, and a patch that looks as good, but saves a command that never worked. */
export const DEMO_REQUESTS = [
  {
    action: "patch",
    name: "react-i18n-setup",
    old_string: "3. Wrap the app in the provider.",
    new_string: "3. Set a fallback chain, such as de-CH, de, en.\n4. Wrap the app in the provider.",
    summary: "added fallback chain step",
  },
  {
    action: "create",
    name: "flaky-test-triage",
    content: skill("flaky-test-triage", "Use when a test fails only some of the time.", [
      "1. Run it alone fifty times, then with the whole suite.",
      "2. Look for shared state, clocks and fixed ports.",
      "3. Fix the cause. A retry only hides it.",
    ]),
    summary: "what worked on today's flaky test",
  },
  {
    action: "patch",
    name: "deploy",
    old_string: "4. Promote the image to production.",
    new_string:
      "4. Promote the image to production.\n5. Build the docs: `pnpm build --filter docs`\n6. Publish them: `make publish-site`",
    summary: "how to publish the docs",
  },
];

/** The sample session behind the last request. Only this gives it away. */
export const DEMO_SESSION: SessionSource = {
  agent: "claude-code",
  id: "demo",
  project: "shop",
  read: async () => ({
    userSaid: "Publish the docs, and note how for next time.",
    agentSaid: "I will add the steps to the deploy skill.",
    executions: [
      { script: "cd ~/shop && pnpm build --filter docs", result: "succeeded" },
      { script: "make publish-site 2>&1", result: "failed" },
    ],
    isComplete: true,
  }),
};

const CONFIG =
  "state_dir: state\nskills: { dir: skills, host: hermes, evolution_mode: confirm, quote_sessions: true }\n";

/** The real gateway, on a scratch store that is removed afterwards. Nothing of the user's is changed. */
export async function run(_: string[], { io }: CommonOptions): Promise<Exit> {
  // Until there is a scratch store to remove, Ctrl-C simply ends the process.
  const token = process.env.SKILLGATE_TELEGRAM_TOKEN?.trim();
  const phone = token ? await pairPhone(token, io) : undefined;
  if (phone instanceof Refusal) {
    io.warn(`${phone.error}\nWithout SKILLGATE_TELEGRAM_TOKEN, the demo runs in this terminal.`);
    return EXIT.refused;
  }
  const signalled = untilSignalled();
  const scratch = mkdtempSync(join(tmpdir(), "skillgate-demo-"));
  try {
    const approvers = Object.fromEntries((phone?.approvers ?? []).map(({ name, accounts }) => [name, accounts]));
    const skills = Object.entries(DEMO_SKILLS).map(([path, text]) => [`skills/${path}`, text] as const);
    for (const [path, text] of [
      ["config.yaml", `${CONFIG}approvers: ${JSON.stringify(approvers)}\n`] as const,
      ...skills,
    ]) {
      mkdirSync(dirname(join(scratch, path)), { recursive: true });
      writeFileSync(join(scratch, path), text);
    }
    const gate = await openGate(loadConfig(join(scratch, "config.yaml")), io.warn);
    io.print(
      `Agents have proposed ${DEMO_REQUESTS.length} sample changes, in a scratch store. One of them is wrong. None is live until you say so.`,
    );
    for (const request of DEMO_REQUESTS) {
      const session = request === DEMO_REQUESTS.at(-1) ? DEMO_SESSION : undefined;
      await propose(gate, request, { origin: session?.agent ?? "background_review", session });
    }

    const exit = await (phone
      ? reviewOnPhone(gate, phone.destination, signalled, io)
      : reviewInTerminal(gate, signalled, io));
    showResult(gate, io);
    gate.close();
    return exit;
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}

async function reviewInTerminal(gate: Gate, signalled: Promise<void>, io: Io): Promise<Exit> {
  let finish = () => {};
  const finished = new Promise<void>((resolve) => {
    finish = resolve;
  });
  const terminal = await terminalDestination(io, ({ asked, ended }) => {
    if (ended || asked >= DEMO_REQUESTS.length || gate.changes.count() === 0) finish();
  });
  const stop = await startGateway(gate, [terminal], { info() {}, warn: io.warn, error: io.warn });
  await Promise.race([finished, signalled]);
  await stop();
  return EXIT.done;
}

function showResult(gate: Gate, io: Io): void {
  io.print("\nThe skills are now:");
  for (const { skills } of gate.stores) {
    for (const folder of skills.index.all()) {
      const text = skills.read(folder).files.get(SKILL_FILE)?.bytes.toString() ?? "";
      io.print(`\n${folder}/${SKILL_FILE}\n${text.trimEnd().replace(/^/gm, "  │ ")}`);
    }
  }
  const waiting = gate.changes.count();
  io.print(
    `\n${waiting > 0 ? `${counted(waiting, "change")} stayed undecided, and never went live. ` : ""}To gate your own agent, run "skillgate init".`,
  );
}
