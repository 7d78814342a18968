import { generateKeyPairSync } from "node:crypto";
import { describe, expect, it } from "vitest";
import { maskSecrets } from "../../src/guard/mask.js";
import { randomLooking } from "./scanning.js";

describe("masking", () => {
  it.each([
    ["GH=%", `ghp_${randomLooking(36)}`],
    ["-%", `ghp_${randomLooking(36)}`],
    ["+key = '%'", `sk-ant-${randomLooking(60)}`],
    ["GET https://api.telegram.org/bot%/getMe failed", `7301948265:AA${randomLooking(33)}`],
    ["token % expired", `xoxb-2048193750-${randomLooking(24)}`],
    ["Bot %", `M${randomLooking(23)}.${randomLooking(6)}.${randomLooking(38)}`],
    ["https://hooks.slack.com/services/T04AB7CDE/B05FG8HIJ/%", randomLooking(24)],
    ["postgres://app:%@db.example.com/app", randomLooking(14)],
    ["Authorization: Bearer %", randomLooking(40)],
    ['{"password": "%"}', randomLooking(12)],
    ["curl -u deploy:% https://ci.example.com", randomLooking(16)],
    ["mysql -u root -p% shop", randomLooking(12)],
  ])("hides the secret in %j and nothing else", (around, secret) => {
    expect(maskSecrets(around.replace("%", secret))).toBe(around.replace("%", "[secret masked]"));
  });

  it.each([
    "export API_KEY=your-key-here",
    "token = os.environ['TOKEN']",
    "commit 9f2c4e7a1b8d3f6052e9c7a4b1d8f3e6a0c5b2d7",
    "pip install scikit-learn task-runner-for-very-long-names",
  ])("leaves %j as it is", (text) => {
    expect(maskSecrets(text)).toBe(text);
  });

  describe("a private key", () => {
    const { privateKey, publicKey } = generateKeyPairSync("rsa", {
      modulusLength: 1024,
      privateKeyEncoding: { type: "pkcs8", format: "pem" },
      publicKeyEncoding: { type: "spki", format: "pem" },
    });
    const lines = privateKey.trim().split("\n");
    const asDiff = (some) => some.map((line) => `+${line}`).join("\n");

    it("loses its body in a diff, which keeps its lines and prefixes", () => {
      const masked = lines.map((line) => (line.startsWith("-----") ? line : "[secret masked]"));
      expect(maskSecrets(asDiff(lines))).toBe(asDiff(masked));
    });

    it("is masked in a hunk that shows neither of its markers", () => {
      expect(maskSecrets(asDiff(lines.slice(5, 7)))).toBe("+[secret masked]\n+[secret masked]");
    });

    it("is masked inside a JSON string", () => {
      const masked = maskSecrets(JSON.stringify({ private_key: privateKey }));
      expect(lines.slice(1, -2).filter((line) => masked.includes(line))).toEqual([]);
    });

    it("is told apart from its public key", () => {
      expect(maskSecrets(publicKey)).toBe(publicKey);
    });
  });
});
