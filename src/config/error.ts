/** Bad usage or a bad config. The message names the cause and the remedy. */
export class ConfigError extends Error {
  override name = "ConfigError";
}
