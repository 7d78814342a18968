import { webApi } from "@slack/bolt";
import { createEmulator } from "emulate";
import { expect, it, onTestFinished } from "vitest";
import { createSlackAdapter } from "../../adapters/slack/adapter.js";
import { freePort } from "../support/free-port.js";
import { card } from "./harness.js";

it("posts, updates and uploads against an emulator written by others", async () => {
  const botToken = "xoxb-emulated";
  // The emulator must be told its address beforehand, or it hands out upload addresses on `localhost`.
  const port = await freePort();
  const emulator = await createEmulator({
    service: "slack",
    hostname: "127.0.0.1",
    port,
    baseUrl: `http://127.0.0.1:${port}`,
    seed: { slack: { users: [{ name: "skillgate" }], tokens: [{ token: botToken, user: "skillgate" }] } },
  });
  onTestFinished(() => emulator.close());
  const apiUrl = `${emulator.url}/api/`;
  const adapter = createSlackAdapter({ botToken, appToken: "xapp-unused", apiUrl });
  const slack = new webApi.WebClient(botToken, { slackApiUrl: apiUrl, retryConfig: { retries: 0 } });
  const channel = (await slack.conversations.create({ name: "skills" })).channel.id;

  const id = await adapter.post({ channel }, card());
  const [posted] = (await slack.conversations.history({ channel })).messages;
  expect(posted.text).toBe("Skill change waiting");
  expect(JSON.stringify(posted.blocks)).toContain("apply:a1b2c3:1");

  const patch = { name: "a1b2c3.patch", text: "+日本語\n" };
  await adapter.update(id, card({ title: "Applied", tone: "done", buttons: [] }));
  await adapter.upload({ channel }, patch, { replyTo: id });
  await adapter.post({ channel }, card({ title: "Undo it?" }), { replyTo: id });
  const [updated, upload, question] = (await slack.conversations.replies({ channel, ts: posted.ts })).messages;
  expect(updated.text).toBe("Applied");
  expect(JSON.stringify(updated.blocks)).not.toContain("apply:a1b2c3:1");
  expect(upload.files).toMatchObject([{ name: patch.name, size: Buffer.byteLength(patch.text) }]);
  expect(question.text).toBe("Undo it?");

  await slack.chat.delete({ channel, ts: posted.ts });
  await expect(adapter.update(id, card())).rejects.toMatchObject({ failure: { kind: "message-gone" } });
  await expect(adapter.post({ channel: "C0MISSING" }, card())).rejects.toMatchObject({
    failure: { kind: "no-access" },
  });
});
