/** The machine failed us. The message names the cause and the remedy, so it needs no stack trace. */
export class Fault extends Error {
  override name = "Fault";
}

export function codeOf(error: unknown): string | undefined {
  return error instanceof Error && "code" in error && typeof error.code === "string" ? error.code : undefined;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function isAbsent(error: unknown): boolean {
  return codeOf(error) === "ENOENT" || codeOf(error) === "ENOTDIR";
}

export function isDenied(error: unknown): boolean {
  return codeOf(error) === "EACCES" || codeOf(error) === "EPERM";
}

/** Raised by a call to the operating system, and so no bug of ours. */
export function isSystemError(error: unknown): boolean {
  return error instanceof Error && "syscall" in error;
}

const DISK_REMEDIES: Record<string, string> = {
  ENOSPC: "The disk is full: free some space and try again.",
  EDQUOT: "The disk quota is used up: free some space and try again.",
  EFBIG: "The file size limit was reached: raise it and try again.",
  EACCES: "Give the user that runs skillgate permission to write there, and try again.",
  EPERM: "Give the user that runs skillgate permission to write there, and try again.",
  EROFS: "The file system is read-only: mount it writable and try again.",
};

export function diskFault(doing: string, error: unknown): Fault {
  if (error instanceof Fault) return error;
  const remedy = DISK_REMEDIES[codeOf(error) ?? ""] ?? "Check the folder and its disk, and try again.";
  return new Fault(`Could not ${doing} (${messageOf(error)}). ${remedy}`, { cause: error });
}

export function attempt<Value>(get: () => Value, otherwise: Value): Value {
  try {
    return get();
  } catch {
    return otherwise;
  }
}
