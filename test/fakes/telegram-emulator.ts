import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import TelegramServer from "telegram-test-api";
import { onTestFinished } from "vitest";

/** The emulator reads port 0 as its default, 9000. */
async function freePort() {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address() as AddressInfo;
  await once(probe.close(), "close");
  return port;
}

/** `telegram-test-api` on loopback, until the test ends. */
export async function startTelegramEmulator() {
  const server = new TelegramServer({ host: "127.0.0.1", port: await freePort() });
  await server.start();
  onTestFinished(async () => void (await server.stop()));
  return { server, token: "666:emulated" };
}
