import type { Preview } from "../base/preview.js";
import type { Finding } from "../guard/finding.js";
import type { Note } from "../guard/notes.js";

export interface FileStat {
  path: string;
  status: "added" | "modified" | "removed";
  added: number;
  removed: number;
}

/** What rules need to know of a revision's bytes. Paths are as in `Review.files`. */
export interface Traits {
  /** The files that lose most of their lines, or are not text. */
  replaced?: string[] | undefined;
  /** The files in which it changes what runs on load, or widens what the agent may do. */
  withCapabilities?: string[] | undefined;
}

/** What one check says of a revision. A check with several things to say has an entry for each. */
export interface CheckResult {
  name: string;
  /** `error` is a check that gave no verdict, which is not a pass. */
  status: "passed" | "warning" | "failed" | "running" | "error";
  message: string;
  file?: string;
  line?: number;
}

export function checksWith({ checks = [] }: Pick<Review, "checks">, ...statuses: CheckResult["status"][]) {
  return checks.filter(({ status }) => statuses.includes(status));
}

/** What a reviewer is told about one revision. */
export interface Review extends Traits {
  files: FileStat[];
  findings: Finding[];
  /** The masked line of each finding that a card can show, by the finding's index. Dropped with the preview. */
  quotes?: Record<number, string> | undefined;
  notes: Note[];
  /** Absent where it was not checked, as in readonly or by an earlier release. */
  checks?: CheckResult[] | undefined;
  /** Those of `files` that are the skill's own. */
  own?: string[] | undefined;
  /** Why the outside scanner gave no result. */
  unscanned?: string | undefined;
  /** These two are a new skill's, from its frontmatter. */
  name?: string | undefined;
  description?: string | undefined;
  /** Masked parts of the diff: plain lines for a tiny change, and from earlier releases. Dropped when a person decides. */
  preview?: Preview | string[] | undefined;
  masked?: boolean | undefined;
  linesKey: string;
}
