import { describeEdit, type HostEdit, makeEdits } from "../../agents/connect/file-edits.js";
import { ConfigError } from "../../config/error.js";
import { print } from "../output.js";

/** Shows the edits, asks unless `yes` is given, and tells whether they were made. */
export async function editIfAgreed(edits: HostEdit[], { yes }: { yes?: boolean }): Promise<boolean> {
  if (edits.length === 0) return true;
  // The lines around the edit may hold API keys or tokens.
  print(`${edits.map(describeEdit).join("\n")}\n`);
  if (!yes) {
    if (!process.stdin.isTTY || !process.stdout.isTTY) {
      throw new ConfigError("There is no terminal to ask on, so nothing was changed. Add --yes to make this edit.");
    }
    const { confirm } = await import("@clack/prompts");
    if ((await confirm({ message: "Make this edit?" })) !== true) {
      print("Nothing was changed.");
      return false;
    }
  }
  makeEdits(edits);
  return true;
}
