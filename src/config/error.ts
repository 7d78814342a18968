/** Bad usage or a bad config. The message names the cause and the remedy. */
export class ConfigError extends Error {
  override name = "ConfigError";
}

/** Undefined where the work throws a ConfigError. */
export function unlessRejected<Value>(work: () => Value): Value | undefined {
  try {
    return work();
  } catch (error) {
    if (error instanceof ConfigError) return undefined;
    throw error;
  }
}
