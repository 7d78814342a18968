import { createRequire } from "node:module";

/** The path starts at this file's place under dist/. */
export const VERSION: string = createRequire(import.meta.url)("../../../package.json").version;
