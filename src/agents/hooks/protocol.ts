/** How long a host is told to wait for the hook. One that stops waiting lets the write through. */
export const HOST_TIMEOUT_S = 120;

/** Claude Code and Codex read the same shapes. Silence leaves a call to the host's own permissions, which "allow" would skip. */
export function denial(reason: string): string {
  const hookSpecificOutput = {
    hookEventName: "PreToolUse",
    permissionDecision: "deny",
    permissionDecisionReason: `skillgate: ${reason}`,
  };
  return `${JSON.stringify({ hookSpecificOutput })}\n`;
}

/** Added to what the model knows as its session starts. */
export function sessionContext(text: string): string {
  const hookSpecificOutput = { hookEventName: "SessionStart", additionalContext: `[skillgate]\n${text}` };
  return `${JSON.stringify({ hookSpecificOutput })}\n`;
}

/** Shown to the user, and stops nothing. */
export function notice(message: string): string {
  return `${JSON.stringify({ systemMessage: `skillgate: ${message}` })}\n`;
}
