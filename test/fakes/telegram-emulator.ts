import TelegramServer from "telegram-test-api";
import { onTestFinished } from "vitest";
import { freePort } from "../support/free-port.js";

/** `telegram-test-api` on loopback, until the test ends. */
export async function startTelegramEmulator() {
  // The emulator reads port 0 as its default, 9000.
  const server = new TelegramServer({ host: "127.0.0.1", port: await freePort() });
  await server.start();
  onTestFinished(async () => void (await server.stop()));
  return { server, token: "666:emulated" };
}
