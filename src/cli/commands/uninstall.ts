import { join } from "node:path";
import { connectionOf } from "../../agents/connect/connection.js";
import { describeEdit, type HostEdit, makeEdits, readText } from "../../agents/connect/settings-files.js";
import { Fault } from "../../base/fault.js";
import { withTilde } from "../../base/home.js";
import { Refusal } from "../../base/refusal.js";
import { counted } from "../../base/text.js";
import type { Change } from "../../changes/change.js";
import { listLine } from "../../chat/wording.js";
import type { Config } from "../../config/config.js";
import { ConfigError } from "../../config/error.js";
import { isServing, type LedgerContents, onlyInLedger, saveAllEditedCopies, usingGate } from "../../gate/index.js";
import { loadConfig } from "../../load-config.js";
import { entryAt } from "../../skills/read.js";
import { EXIT, type Handler, type Options } from "../io.js";
import { type ServiceManager, SIGNATURE } from "../service/manager.js";
import { removeService, serviceManager } from "../service/service.js";
import { agrees } from "../setup/dialogue.js";
import { installedHosts } from "../setup/installed-agents.js";
import { copiesBeside, hasLedger, purgeEdits, removeDerivedFiles, removeEmptyHomes } from "../setup/leftovers.js";

const MOST_LISTED = 50;
/** A service that was told to stop may take a moment to let go of its lock. */
const STOP_PATIENCE_MS = 5000;

export const run: Handler<"uninstall"> = async (_, options) => {
  const { io, purge = false } = options;
  const agents = await connectedAgents();
  const service = installedService();
  const { config, contents } = await survey(options);

  const stillServing = new Refusal("serving", 'A "skillgate serve" still runs. Stop it, and run this again.');
  if (config && !service && isServing(config.stateDir)) return stillServing;

  const plan = [
    ...agents.map(({ title, edits }) => [`Disconnect ${title}:`, ...edits.map(describeEdit)].join("\n")),
    service && `Stop the service, and remove ${service.file}`,
    "Remove the copies of waiting changes, and the cache. The skills stay as they are.",
    ...(purge && config ? purgeEdits(config).map(describePurge) : []),
    ...(contents ? describeContents(contents, purge) : []),
  ];
  io.print(`${plan.filter(Boolean).join("\n")}\n`);
  const question = purge ? "Uninstall, and delete the history for good?" : "Uninstall?";
  if (!(await agrees(question, options, false))) return EXIT.refused;

  // The agents come first, since some of them write nothing at all while a hook that they have cannot start.
  for (const { title, edits, leftBehind } of agents) {
    makeEdits(edits);
    io.print(`Disconnected ${title}. Restart it to finish. ${leftBehind ?? ""}`.trim());
  }
  const refusal = service && (await removeService(service));
  if (refusal) return refusal;
  if (config && isServing(config.stateDir, STOP_PATIENCE_MS)) return stillServing;
  if (config && contents) await usingGate(config, io.warn, async (gate) => saveAllEditedCopies(gate));
  removeDerivedFiles(config);
  if (config && purge) makeEdits(purgeEdits(config));
  removeEmptyHomes();
  io.print(["Uninstalled.", ...(config ? describeKept(config, purge) : []), LAST_STEP].join("\n"));
  return EXIT.done;
};

const LAST_STEP =
  'Take "skillgate mcp" out of any agent that you gave it to. Then remove the program: npm uninstall -g skillgate';

async function connectedAgents() {
  const connections = await Promise.all(installedHosts().map(connectionOf));
  return connections
    .map((each) => ({ title: each.host.title, edits: each.edits(undefined), leftBehind: each.leftBehind() }))
    .filter(({ edits }) => edits.length > 0);
}

/** A service that the user wrote is theirs to remove. */
function installedService(): ServiceManager | undefined {
  const manager = serviceManager();
  return !(manager instanceof Refusal) && readText(manager.file)?.includes(SIGNATURE) ? manager : undefined;
}

/** A broken config or ledger is a reason to want out, so it stops only a purge, which must say what it destroys. */
async function survey({ io, purge, config: given }: Options<"uninstall">) {
  const found: { config?: Config; contents?: LedgerContents } = {};
  try {
    found.config = loadConfig(given);
    if (hasLedger(found.config))
      found.contents = await usingGate(found.config, io.warn, async (gate) => onlyInLedger(gate));
  } catch (error) {
    if (!(error instanceof ConfigError || error instanceof Fault)) throw error;
    if (purge) throw new ConfigError(`${error.message}\nNothing was changed. Mend that first, or leave --purge out.`);
    io.warn(`${error.message}\nSo it is not known what still waits${found.config ? "" : ", and its copies stay"}.`);
  }
  return found;
}

/** A diff would show the tokens. */
function describePurge(edit: HostEdit): string {
  return edit.kind === "settings" ? `Take skillgate's tokens out of ${edit.path}` : describeEdit(edit);
}

function describeContents({ waiting, unsent, disabled, ownFiles }: LedgerContents, purge: boolean): string[] {
  const fate = purge ? "LOST with the ledger" : "kept in the ledger";
  const listed = (heading: string, lines: string[]) => {
    const more = lines.length > MOST_LISTED ? [`and ${lines.length - MOST_LISTED} more`] : [];
    return lines.length > 0 ? [[`\n${heading}:`, ...lines.slice(0, MOST_LISTED), ...more].join("\n  ")] : [];
  };
  const lineOf = (change: Change) => `${change.id}  ${listLine(change)}`;
  const proposals = waiting.filter(({ kind }) => kind !== "drift");
  const outsideEdits = waiting.filter(({ kind }) => kind === "drift");
  return [
    ...(waiting.length + unsent === 0 ? ["No change is waiting."] : []),
    ...(unsent > 0
      ? [`${counted(unsent, "change")} for the gateway, ${fate} unless you run "skillgate sync" first.`]
      : []),
    ...listed(
      `${counted(proposals.length, "waiting change")}, ${fate} unless you run "skillgate review" first`,
      proposals.map(lineOf),
    ),
    ...listed("Outside edits that nobody has decided, which stay live", outsideEdits.map(lineOf)),
    ...listed(
      `Disabled, and ${fate} unless you run "skillgate enable" first`,
      disabled.map(({ skillName, store }) => `${skillName} in ${store}`),
    ),
    ...listed(`Own files of removed skills, ${fate} unless you undo the removal first`, [
      ...new Set(ownFiles.map(({ store, path }) => `${path} in ${store}`)),
    ]),
  ];
}

function describeKept(config: Config, purge: boolean): string[] {
  const { stateDir, file, gateway } = config;
  const edited = join(stateDir, "edited-copies");
  return [
    hasLedger(config) && `The history is kept in ${withTilde(stateDir)}.`,
    file && !purge && `The config is kept as ${withTilde(file)}, and any tokens beside it.`,
    gateway?.isMounted === false &&
      `The shared skills stay in ${withTilde(gateway.store.dir)}, with any links to them, and are no longer synced.`,
    entryAt(edited) && `Your edits that were not applied are kept in ${withTilde(edited)}.`,
    ...(file && purge ? copiesBeside(file) : []).map((copy) => `${withTilde(copy)} is kept, and may hold a token.`),
  ].flatMap((line) => line || []);
}
