import { counted } from "../../base/text.js";
import type { Approver, Config } from "../../config/config.js";
import type { StoreConfig } from "../../config/store.js";
import { isAmong } from "../../config/store-lookup.js";
import { modesOf } from "../../gate/index.js";
import { failed, orElseOk, type Result, warning } from "./check.js";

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
      ...stores.flatMap((store) => [...ruleProblems(store, reachable), ...unannounced(config, store)]),
      ...(config.projects ? ruleProblems(config.projects.settings, reachable) : []),
    ],
    platforms.length > 0
      ? `These may approve from chat: ${inChat.join(", ")}.`
      : "No platform is configured, so changes are decided in the terminal.",
  );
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
