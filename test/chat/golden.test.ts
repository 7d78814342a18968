import { expect, it } from "vitest";
import { renderCard as renderDiscord } from "../../adapters/discord/render.js";
import { renderCard as renderSlack } from "../../adapters/slack/render.js";
import { renderCard as renderTelegram } from "../../adapters/telegram/render.js";
import { promptFor, renderCard as renderTerminal } from "../../adapters/terminal/render.js";
import { changeCard } from "../../src/chat/cards/change.js";
import { DEMO_REQUESTS, DEMO_SESSION, DEMO_SKILLS } from "../../src/cli/commands/demo.js";
import { apply } from "../../src/gate/decide/decide.js";
import { propose } from "../../src/gate/propose/propose.js";
import { Sandbox } from "../support/sandbox.js";

const FIXED = { id: "20260507-a1b2c3", since: Date.UTC(2026, 4, 7, 9, 30) };

async function typicalChange() {
  const gate = await new Sandbox({}, DEMO_SKILLS).gate();
  const { id } = await propose(gate, DEMO_REQUESTS[0], { origin: "background_review" });
  const draw = (options = {}, fields = {}) =>
    changeCard(gate, { ...gate.ledger.changes.byId(id), ...FIXED, ...fields }, options)(1);
  return { gate, id, draw };
}

function asRead(card) {
  const { text, reply_markup } = renderTelegram(card);
  const buttons = reply_markup.inline_keyboard.map((row) => row.map((button) => `[ ${button.text} ]`).join(" "));
  return `${[text, "", ...buttons].join("\n")}\n`;
}

const json = (value) => `${JSON.stringify(value, null, 2)}\n`;

it("draws a typical card on each platform", async () => {
  const { draw } = await typicalChange();
  await expect(asRead(draw())).toMatchFileSnapshot("golden/card.telegram.txt");
  await expect(json(renderTelegram(draw()))).toMatchFileSnapshot("golden/card.telegram.json");
  await expect(json(renderDiscord(draw({ forms: true })))).toMatchFileSnapshot("golden/card.discord.json");
  await expect(json(renderSlack(draw({ forms: true })))).toMatchFileSnapshot("golden/card.slack.json");
  const terminal = `${renderTerminal(draw({ inTerminal: true }), false)}${promptFor(draw())}\n`;
  await expect(terminal).toMatchFileSnapshot("golden/card.terminal.txt");
});

it("draws the card of a change that only its session gives away", async () => {
  const gate = await new Sandbox({ skills: { quote_sessions: true } }, DEMO_SKILLS).gate();
  const { id } = await propose(gate, DEMO_REQUESTS[2], { origin: "claude-code", session: DEMO_SESSION });
  const card = changeCard(
    gate,
    { ...gate.ledger.changes.byId(id), since: FIXED.since },
    { audience: { seesPersonal: true } },
  )(1);
  await expect(asRead(card).replace(id, FIXED.id)).toMatchFileSnapshot("golden/session.telegram.txt");
});

it("draws the same card once it is applied", async () => {
  const { gate, id, draw } = await typicalChange();
  await apply(gate, id, { by: { name: "owner", via: "telegram" } });
  const decision = { ...gate.ledger.changes.byId(id).decision, at: Date.UTC(2026, 4, 7, 12, 5) };
  await expect(asRead(draw({}, { decision }))).toMatchFileSnapshot("golden/applied.telegram.txt");
});
