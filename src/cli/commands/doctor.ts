import { counted } from "../../base/text.js";
import { libraryLine } from "../../chat/cards/lists.js";
import { locateConfig } from "../../config/document.js";
import { examine } from "../checks/examine.js";
import { type CommonOptions, EXIT, type Exit } from "../io.js";
import { coverageJson, coverageLines, fileLines } from "../setup/survey-text.js";

const MARKS = { ok: "ok", warning: "warning", failed: "FAILED" };

export async function run(_: string[], options: CommonOptions): Promise<Exit> {
  const { io } = options;
  const { checks, coverage, library, defaultStore } = await examine(options.config);
  const count = (status: string) => checks.filter((check) => check.status === status).length;
  const success = count("failed") === 0;
  if (options.json) {
    io.printJson({
      success,
      checks,
      coverage: coverage && coverageJson(coverage.places, coverage.hookGaps),
      file_coverage: coverage && coverageJson(coverage.files, coverage.hookGaps),
      library,
    });
  } else {
    for (const { check, status, message } of checks) {
      const label = `${MARKS[status].padEnd(8)} ${check.padEnd(10)} `;
      io.print(label + message.replaceAll("\n", `\n${" ".repeat(label.length)}`));
    }
    if (coverage && coverage.places.length > 0) io.print(`\n${coverageLines(coverage).join("\n")}`);
    if (coverage && coverage.files.length > 0)
      io.print(`\n${fileLines(coverage, locateConfig(options.config)).join("\n")}`);
    if (library) {
      io.print(
        `\nLibrary: ${counted(library.skills, "skill")} checked, ${counted(library.issues.length, "problem")} found.`,
      );
      for (const issue of library.issues) io.print(`  ${libraryLine(issue, defaultStore)}`);
    }
    const warnings = count("warning") > 0 ? `, with ${counted(count("warning"), "warning")}` : "";
    const verdict = locateConfig(options.config) ? "The set-up works" : "Nothing is gated yet";
    const ungated = coverage?.places.filter(({ status }) => status !== "gated").length ?? 0;
    const rest = ungated > 0 ? ` ${counted(ungated, "place")} ${ungated === 1 ? "is" : "are"} not gated.` : "";
    io.print(`\n${success ? verdict : `${counted(count("failed"), "check")} failed`}${warnings}.${rest}`);
  }
  return success ? EXIT.done : EXIT.refused;
}
