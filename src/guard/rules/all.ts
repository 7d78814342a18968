import type { Rule } from "../rule.js";
import { DOWNLOAD_AND_RUN_RULES } from "./download-and-run.js";
import { EXFILTRATION_RULES } from "./exfiltration.js";
import { REVERSE_SHELL_RULES } from "./reverse-shells.js";
import { SECRET_RULES } from "./secrets.js";

export const RULES: readonly Rule[] = [
  ...EXFILTRATION_RULES,
  ...REVERSE_SHELL_RULES,
  ...DOWNLOAD_AND_RUN_RULES,
  ...SECRET_RULES,
];

export const RULE_IDS: readonly string[] = RULES.map((rule) => rule.id);
