import { setTimeout as sleep } from "node:timers/promises";
import { newSkill, typicalSkill } from "./stores.js";

/** A process of its own: agents propose 100 changes a second over HTTP, one in 200 of them a file of 4 MiB. */
const [url, seconds, ...tokens] = process.argv.slice(2);
const prose = Array.from({ length: 40 }, (_, index) => typicalSkill("large", index))
  .join("")
  .replace(/[^\n -~]/g, "");

async function send(index) {
  const request = newSkill(`flood-${index}`, index);
  if (index % 200 === 100)
    request.files["references/large.txt"] = Buffer.alloc(4 * 1024 * 1024, `${index}\n${prose}`).toString();
  const headers = { authorization: `Bearer ${tokens[index % tokens.length]}`, "content-type": "application/json" };
  const response = await fetch(`${url}/v1/changes`, { method: "POST", headers, body: JSON.stringify(request) });
  return (await response.json()).status;
}

process.send("started");
const start = performance.now();
const sending = [];
for (let index = 0; index < seconds * 100; index++) {
  await sleep(Math.max(0, start + index * 10 - performance.now()));
  sending.push(send(index));
}
const staged = (await Promise.all(sending)).filter((status) => status === "pending").length;
process.send({ sent: sending.length, staged, seconds: (performance.now() - start) / 1000 }, () => process.exit());
