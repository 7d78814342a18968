import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, relative } from "node:path";

const PERSON = ["-c", "user.name=Tester", "-c", "user.email=tester@example.com", "-c", "init.defaultBranch=main"];

export function git(cwd, ...args) {
  return execFileSync("git", [...PERSON, ...args], { cwd, encoding: "utf8", stdio: "pipe" }).trimEnd();
}

/** What `git apply` makes of these files, as bytes by path. */
export function gitApply(files, patch) {
  const folder = mkdtempSync(join(tmpdir(), "skillgate-apply-"));
  try {
    for (const [path, content] of Object.entries(files)) {
      mkdirSync(dirname(join(folder, path)), { recursive: true });
      writeFileSync(join(folder, path), content);
    }
    execFileSync("git", ["apply", "--whitespace=nowarn"], { cwd: folder, input: patch, stdio: "pipe" });
    const written = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
    const paths = written.map((entry) => join(entry.parentPath, entry.name));
    return Object.fromEntries(paths.map((path) => [relative(folder, path), readFileSync(path)]));
  } finally {
    rmSync(folder, { recursive: true });
  }
}

export function asText(files) {
  return Object.fromEntries(Object.entries(files).map(([path, bytes]) => [path, bytes.toString()]));
}
