import { pino } from "pino";
import type { Log } from "../chat/delivery/client.js";
import { revealLines } from "../chat/text.js";
import { maskSecrets } from "../guard/mask.js";
import type { Screen } from "./io.js";

/** JSON lines for a supervisor, plain lines for a person. No token gets through, whoever logs it. */
export function createLog(tokens: Iterable<string>, screen: Screen): Log {
  const scrubbed = (message: string) =>
    revealLines(maskSecrets([...tokens].reduce((text, token) => text.replaceAll(token, "[token]"), message)));
  const forPerson = (line: string) => {
    const { level, msg } = JSON.parse(line);
    return `${level === "info" ? "" : `${level === "warn" ? "Warning" : "Error"}: `}${msg}\n`;
  };
  const logger = pino(
    { base: null, timestamp: pino.stdTimeFunctions.isoTime, formatters: { level: (level) => ({ level }) } },
    { write: (line) => void screen.write(screen.isTTY ? forPerson(line) : line) },
  );
  const at = (level: keyof Log) => (message: string) => logger[level]("%s", scrubbed(message));
  return { info: at("info"), warn: at("warn"), error: at("error") };
}
