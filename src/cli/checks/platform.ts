import type { PlatformDescriptor } from "../../../adapters/descriptor.js";
import { Refusal } from "../../base/refusal.js";
import { counted } from "../../base/text.js";
import { visible } from "../../chat/text.js";
import type { Config } from "../../config/config.js";
import { inspect } from "../setup/bot.js";
import { failed, orElseOk, type Result } from "./check.js";
import { sharedTokenProblem } from "./own-bot.js";

/** Neither listens nor posts, so a running gateway loses nothing. */
export async function checkPlatform(config: Config, platform: PlatformDescriptor): Promise<Result[]> {
  const settings = config.platforms[platform.name];
  // The config's check names a variable that is not set.
  const isUnset = config.unset.some(({ section }) => section === platform.name);
  if (!settings || isUnset) return [];

  const adapter = await platform.createAdapter(settings);
  const places = settings.channels.map(({ id, thread }) => ({ channel: id, thread }));
  const inspection = await inspect(adapter, places).finally(() => adapter.stop());
  const problems = [
    await sharedTokenProblem(platform.title, Object.values(settings.tokens)),
    ...(inspection instanceof Refusal ? [inspection.error] : inspection.problems),
    places.length === 0 &&
      `No card will be posted. Send "/skills whoami" where they should go, and add that id under ${platform.name}.channels.`,
  ].flatMap((problem) => (problem ? failed(problem) : []));
  if (inspection instanceof Refusal) return problems;
  return orElseOk(
    problems,
    `The bot ${visible(inspection.bot.name, 60)} can post in ${counted(places.length, "channel")}.`,
  );
}
