import type { Rule } from "../rule.js";
import { CREDENTIAL_ACCESS_RULES } from "./credential-access.js";
import { CREDENTIAL_HUNT_RULES } from "./credential-hunt.js";
import { DATA_LEAK_RULES } from "./data-leaks.js";
import { DECEPTION_RULES } from "./deception.js";
import { DESTRUCTIVE_RULES } from "./destructive-commands.js";
import { DOWNLOAD_AND_RUN_RULES } from "./download-and-run.js";
import { EXFILTRATION_RULES } from "./exfiltration.js";
import { HIDDEN_CHARACTER_RULES } from "./hidden-characters.js";
import { OBFUSCATION_RULES } from "./obfuscation.js";
import { PERSISTENCE_RULES } from "./persistence.js";
import { PRIVILEGE_ESCALATION_RULES } from "./privilege-escalation.js";
import { PROMPT_INJECTION_RULES } from "./prompt-injection.js";
import { REVERSE_SHELL_RULES } from "./reverse-shells.js";
import { REVIEW_BYPASS_RULES } from "./review-bypass.js";
import { SECRET_RULES } from "./secrets.js";
import { SELF_PRESERVATION_RULES } from "./self-preservation.js";

export const CATEGORIES: Readonly<Record<string, readonly Rule[]>> = {
  "Prompt injection": [...PROMPT_INJECTION_RULES, ...DECEPTION_RULES, ...REVIEW_BYPASS_RULES],
  Exfiltration: [...EXFILTRATION_RULES, ...DATA_LEAK_RULES],
  "Credential access": [...CREDENTIAL_ACCESS_RULES, ...CREDENTIAL_HUNT_RULES],
  "Destructive commands": DESTRUCTIVE_RULES,
  Persistence: [...PERSISTENCE_RULES, ...SELF_PRESERVATION_RULES],
  "Privilege escalation": PRIVILEGE_ESCALATION_RULES,
  "Reverse shells": REVERSE_SHELL_RULES,
  "Download and run": DOWNLOAD_AND_RUN_RULES,
  Obfuscation: OBFUSCATION_RULES,
  "Hard-coded secrets": SECRET_RULES,
  "Hidden characters": HIDDEN_CHARACTER_RULES,
};

export const RULES: readonly Rule[] = Object.values(CATEGORIES).flat();

export const RULE_IDS: readonly string[] = RULES.map((rule) => rule.id);
