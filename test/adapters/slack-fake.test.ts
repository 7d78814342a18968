import { expect, it } from "vitest";
import { liveMarkup, readBlocks } from "../fakes/slack/blocks.js";

const plain = (text) => ({ type: "plain_text", text, emoji: false });
const section = (text) => ({ type: "section", text: plain(text) });
const button = (fields = {}) => ({ type: "button", action_id: "a", value: "v", text: plain("Apply"), ...fields });
const rich = (...elements) => ({ type: "rich_text", elements: [{ type: "rich_text_section", elements }] });

it.each([
  ["51 blocks", Array(51).fill(section("a"))],
  ["a long section", [section("a".repeat(3001))]],
  ["a long header", [{ type: "header", text: plain("a".repeat(151)) }]],
  ["empty rich text", [rich({ type: "text", text: "" })]],
  ["a long label", [{ type: "actions", elements: [button({ text: plain("a".repeat(76)) })] }]],
  ["a repeated action_id", [{ type: "actions", elements: [button(), button()] }]],
])("the Slack fake refuses %s", (_, blocks) => {
  expect(readBlocks(blocks).faults).toHaveLength(1);
});

it("the Slack fake refuses valid blocks that are too long together", () => {
  expect(readBlocks(Array(4).fill(section("a".repeat(3000))))).toMatchObject({ faults: [], tooLong: true });
});

it("the Slack fake sees mentions and links", () => {
  const text = "<!channel> @here https://a.example";
  expect(readBlocks([{ type: "section", text: { type: "mrkdwn", text } }]).live).toHaveLength(3);
  expect(readBlocks([rich({ type: "broadcast", range: "here" }, { type: "text", text })]).live).toHaveLength(2);
  expect(liveMarkup("&lt;!channel&gt;")).toEqual([]);
});
