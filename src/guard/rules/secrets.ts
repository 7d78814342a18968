import type { Rule } from "../rule.js";
import { findPasswords, findPrivateKeys, findTokens } from "../secrets.js";

// Made up, and put together here so that no secret scanner trips on this file.
const filler = (length: number) => "q7Zk2Vd9Lm4Xw8Rt".repeat(5).slice(0, length);
const pem = (body: string) =>
  ["-----BEGIN RSA PRIVATE", ` KEY-----\n${body}\n-----END RSA PRIVATE`, " KEY-----"].join("");

export const SECRET_RULES: Rule[] = [
  {
    id: "private-key",
    severity: "dangerous",
    reason: "Contains a private key.",
    find: (text) => findPrivateKeys(text).map((body) => ({ start: body[0]?.start ?? 0, end: body.at(-1)?.end ?? 0 })),
    matches: [pem(filler(64)), JSON.stringify({ private_key: pem(filler(64)) })],
    ignores: [pem("..."), pem(`${filler(32)}...`), pem("<paste the key here>")],
  },
  {
    id: "hardcoded-secret",
    severity: "caution",
    reason: "Contains what looks like a real token or password.",
    find: (text) => [...findTokens(text), ...findPasswords(text)].sort((a, b) => a.start - b.start),
    matches: [
      `export GH_TOKEN=ghp_${filler(36)}`,
      `bot = Bot("7301948265:AA${filler(33)}")`,
      `const config = { apiKey: "${filler(32)}" };`,
      `$password = "${filler(12)}"`,
      `postgres://app:${filler(14)}@db.example.com/app`,
    ],
    ignores: [`export GH_TOKEN=ghp_${"x".repeat(36)}`, 'api_key = os.environ["API_KEY"]', "token: your-token-here"],
  },
];
