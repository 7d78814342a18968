/** Anything but "ok" names its remedy in the message. Only "failed" changes the exit status. */
export interface Result {
  status: "ok" | "warning" | "failed";
  message: string;
}

export const ok = (message: string): Result => ({ status: "ok", message });
export const warning = (message: string): Result => ({ status: "warning", message });
export const failed = (message: string): Result => ({ status: "failed", message });

export function orElseOk(problems: Result[], message: string): Result[] {
  return problems.length > 0 ? problems : [ok(message)];
}
