import type { Rule } from "../rule.js";
import { SECRET_RULES } from "./secrets.js";

export const RULES: readonly Rule[] = [...SECRET_RULES];

export const RULE_IDS: readonly string[] = RULES.map((rule) => rule.id);
