import { describeEdit, type HostEdit, makeEdits } from "../../agents/connect/file-edits.js";
import { ConfigError } from "../../config/error.js";
import type { Io } from "../io.js";

/** Shows the edits, asks unless `yes` is given, and tells whether they were made. */
export async function editIfAgreed(edits: HostEdit[], { io, yes }: { io: Io; yes?: boolean }): Promise<boolean> {
  if (edits.length === 0) return true;
  // The lines around the edit may hold API keys or tokens.
  io.print(`${edits.map(describeEdit).join("\n")}\n`);
  if (!yes) {
    if (!io.isAttended) {
      throw new ConfigError("There is no terminal to ask on, so nothing was changed. Add --yes to make this edit.");
    }
    const { confirm } = await import("@clack/prompts");
    if ((await confirm({ message: "Make this edit?", input: io.stdin, output: io.stdout })) !== true) {
      io.print("Nothing was changed.");
      return false;
    }
  }
  makeEdits(edits);
  return true;
}
