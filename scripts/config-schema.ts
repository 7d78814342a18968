import { writeFileSync } from "node:fs";
import { z } from "zod";
import { configLoader } from "../src/load-config.js";

const [file] = process.argv.slice(2);
if (!file) throw new Error("Name the file to write.");

// Editors check the file as it is typed, and draft 7 is the one that all of them read.
const { $schema, ...rest } = z.toJSONSchema(configLoader.schema, { io: "input", target: "draft-7", reused: "ref" });
const schema = {
  $schema,
  $comment: 'Made from src/config/schema.ts by "npm run schema".',
  title: "skillgate's config",
  ...rest,
};
writeFileSync(file, `${JSON.stringify(schema, null, 2)}\n`);
