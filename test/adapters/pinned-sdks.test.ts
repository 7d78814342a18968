import { readFileSync } from "node:fs";
import { expect, test } from "vitest";

const read = (name) => JSON.parse(readFileSync(new URL(`../../${name}`, import.meta.url), "utf8"));

// discord/gateway.ts and slack/socket.ts reach past these packages' public interfaces, each with its reason. The tests
// of reconnecting fail when those internals move, and a range would let users install a version that they never ran on.
test.for(["discord.js", "@discordjs/ws", "@slack/bolt", "@slack/socket-mode"])(
  "users get exactly the %s that the tests run on",
  (name) => {
    const copies = Object.entries(read("package-lock.json").packages).filter(([path]) =>
      path.endsWith(`node_modules/${name}`),
    );
    expect(copies.map(([, { version }]) => version)).toEqual([read("package.json").dependencies[name]]);
  },
);
