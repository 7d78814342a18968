import { createRequire } from "node:module";
import { join } from "node:path";

/** A path within this installation of skillgate. */
export function packaged(path: string): string {
  const library = createRequire(import.meta.url).resolve("skillgate");
  return join(library, "../../..", path);
}
