import { hookHostNamed } from "../agents/hosts/index.js";
import type { OptionsIn, VerbIn } from "../verbs.js";
import { diff, history, listWaiting, show } from "./commands/changes.js";
import type { Handler, HandlerWith } from "./io.js";

/** Commander answers `help` itself. */
export type ShellVerb = Exclude<VerbIn<"shell">, "help">;

const decisions = () => import("./commands/decisions.js");
const skills = () => import("./commands/skills.js");
const wayBack = () => import("./commands/way-back.js");
const sources = () => import("./commands/sources.js");
const proposals = () => import("./commands/proposals.js");
const service = () => import("./commands/service.js");

/** A command's code is loaded only when it runs, which keeps the others quick to start. */
export const SHELL_HANDLERS: { [Name in ShellVerb]: () => Promise<HandlerWith<OptionsIn<"shell", Name>>> } = {
  serve: async () => (await import("./commands/serve.js")).run,
  status: async () => (await import("./commands/status.js")).run,
  review: async () => (await import("./commands/review.js")).run,
  list: async () => listWaiting,
  show: async () => show,
  diff: async () => diff,
  history: async () => history,
  apply: async () => (await decisions()).decide("apply"),
  discard: async () => (await decisions()).decide("discard"),
  "send-back": async () => (await decisions()).decide("send-back"),
  later: async () => (await decisions()).decide("later"),
  unvote: async () => (await decisions()).decide("unvote"),
  undo: async () => (await decisions()).decide("undo"),
  edit: async () => (await decisions()).edit,
  resolve: async () => (await decisions()).settleConflict,
  read: async () => (await skills()).read,
  blame: async () => (await wayBack()).blameFile,
  restore: async () => (await wayBack()).restoreSkill,
  pin: async () => (await skills()).control("pin"),
  unpin: async () => (await skills()).control("unpin"),
  disable: async () => (await skills()).control("disable"),
  enable: async () => (await skills()).control("enable"),
  freeze: async () => (await wayBack()).freezing("freeze"),
  unfreeze: async () => (await wayBack()).freezing("unfreeze"),
  rollback: async () => (await wayBack()).rollBack,
  check: async () => (await skills()).check,
  scan: async () => (await skills()).scan,
  install: async () => (await sources()).installSkills,
  outdated: async () => (await sources()).listOutdated,
  update: async () => (await sources()).updateSkills,
  audit: async () => (await sources()).auditSkills,
  propose: async () => (await proposals()).proposeChange,
  explain: async () => (await proposals()).actOnOwnChange("explain"),
  withdraw: async () => (await proposals()).actOnOwnChange("withdraw"),
  mcp: async () => (await import("./commands/mcp.js")).run,
  hook: async () => hook,
  init: async () => (await import("./commands/init.js")).run,
  connect: async () => (await import("./commands/connect.js")).run,
  join: async () => (await import("./commands/join.js")).join,
  sync: async () => (await import("./commands/join.js")).sync,
  doctor: async () => (await import("./commands/doctor.js")).run,
  "store add": async () => (await import("./commands/store.js")).run,
  "service install": async () => (await service()).serviceInstall,
  "service status": async () => (await service()).serviceStatus,
  "service remove": async () => (await service()).serviceRemove,
  uninstall: async () => (await import("./commands/uninstall.js")).run,
  demo: async () => (await import("./commands/demo.js")).run,
};

/** The one agent without a hook of its own asks through its plugin. */
const hook: Handler<"hook"> = async ([agent = ""], options) => {
  const host = hookHostNamed(agent);
  if (host) return (await import("./commands/hook.js")).run([], { ...options, host });
  return (await import("./commands/hook-hermes.js")).run([], options);
};
