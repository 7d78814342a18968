import { counted } from "../../base/text.js";
import type { Change } from "../../changes/change.js";
import type { Finding } from "../../guard/finding.js";
import { maskSecrets } from "../../guard/mask.js";
import type { Adapter, Attachment, Button, Line } from "../adapter.js";
import { changePayload } from "../payload.js";
import { endOf, literal, revealLines } from "../text.js";
import { subjectOf } from "../wording.js";
import type { Drawing, Page } from "./card.js";
import { card, inRows, paginate } from "./card.js";

// Below the smallest upload limit of any platform, even at three bytes a character.
const LONGEST_FILE = 3_000_000;

export interface ReadableDiff {
  file: Attachment;
  /** How it differs from the real patch. */
  remark: string | undefined;
}

export function readableDiff(change: Change, patch: string): ReadableDiff {
  const isCut = Buffer.byteLength(patch) > 3 * LONGEST_FILE;
  const masked = maskSecrets(patch);
  const text = revealLines(isCut ? `${masked.slice(0, LONGEST_FILE).toWellFormed()}\n[cut here]\n` : masked);
  const remarks = [
    masked !== patch && "Secrets are masked.",
    !isCut && text !== masked && "Hidden characters are spelled out.",
    isCut && `It is too long to send whole: "skillgate diff ${change.id}" has it all.`,
  ].filter(Boolean);
  const remark = remarks.length > 0 ? remarks.join(" ") : undefined;
  const name = `${change.id}${change.revision > 1 ? `-r${change.revision}` : ""}.diff`;
  return { file: { name, text: remark ? `# ${remark}\n${text}` : text }, remark };
}

const LONGEST_ROW = 400;

type ChangedFile = Change["review"]["files"][number];

/** A patch as the rows that its pages show, and where its files and findings are among them. */
interface DiffRows {
  rows: string[];
  /** What lies beyond the cut of an overlong patch is in neither list. */
  files: { file: ChangedFile; row: number }[];
  findings: { finding: Finding; row: number }[];
}

/** A long line is continued on the next row, so that paging leaves nothing out. */
function wrapped(whole: string): string[] {
  const line = whole.replace(/\r$/, "").replaceAll("\t", "  ");
  const parts = line.length > LONGEST_ROW ? line.match(new RegExp(`.{1,${LONGEST_ROW / 2}}`, "gsu")) : undefined;
  return parts?.map((part, index) => (index > 0 ? `↪ ${part}` : part)) ?? [line];
}

/** Every line of a file's own has a prefix in a patch, so none can pass for the start of a file or a hunk. */
function diffRows({ review }: Change, patch: string): DiffRows {
  const rows: string[] = [];
  const files: DiffRows["files"] = [];
  const rowOf = new Map<Finding, number>();
  let inFile: Finding[] = [];
  let number: number | undefined;
  for (const line of patch.replace(/\n$/, "").split("\n")) {
    const file = line.startsWith("diff --git ") ? review.files[files.length] : undefined;
    if (file) {
      files.push({ file, row: rows.length });
      inFile = review.findings.filter((finding) => finding.file === file.path);
      for (const finding of inFile) rowOf.set(finding, rows.length);
      number = undefined;
    } else if (line.startsWith("@@ ")) {
      number = Number(/\+(\d+)/.exec(line)?.[1]);
    } else if (number !== undefined && /^[+ ]/.test(line)) {
      // A flagged line that the patch does not show gets the nearest one before it.
      for (const finding of inFile) if (number <= finding.line) rowOf.set(finding, rows.length);
      number++;
    }
    for (const row of wrapped(line)) rows.push(row);
  }
  const findings = review.findings.flatMap((finding) => {
    const row = rowOf.get(finding);
    return row === undefined ? [] : { finding, row };
  });
  return { rows, files, findings };
}

const FINDINGS_A_PAGE = 3;
const TARGETS_A_LIST = 10;

/** What a "page" button asks for: a page, the page of a target, or a list of targets that was opened from a page. */
type Wanted = { page: number } | { target: number } | { list: number; from: number };

// A payload holds one number, and sent buttons outlive releases, so these ranges keep their meaning.
const [FIRST_TARGET, FIRST_LIST, LIST_STEP] = [800_000_000, 900_000_000, 100_000];

function numberOf(wanted: Wanted): number {
  if ("page" in wanted) return wanted.page;
  return "target" in wanted
    ? FIRST_TARGET + wanted.target
    : FIRST_LIST + wanted.list * LIST_STEP + Math.min(wanted.from, LIST_STEP - 1);
}

function wantedBy(number: number): Wanted {
  if (number < FIRST_TARGET) return { page: number };
  if (number < FIRST_LIST) return { target: number - FIRST_TARGET };
  return { list: Math.floor((number - FIRST_LIST) / LIST_STEP), from: number % LIST_STEP };
}

interface Paging extends DiffRows {
  change: Change;
  remark: string | undefined;
  pages: Page[];
}

/** What a reader can jump to. */
type Target = DiffRows["findings" | "files"][number];

/**
 * One page of the patch, or the list of what to jump to, in a message of its own so that the card stays where it is.
 */
export function diffPage(
  adapter: Pick<Adapter, "fits">,
  change: Change,
  { file, remark }: ReadableDiff,
  number: number,
): Drawing {
  const unpaged = { ...diffRows(change, file.text), change, remark };
  const paging = {
    ...unpaged,
    pages: paginate(adapter, unpaged.rows, (pages, at) => pageCard({ ...unpaged, pages }, at)),
  };
  const within = (page: number) => Math.min(page, paging.pages.length - 1);
  const wanted = wantedBy(number);
  if ("list" in wanted) return jumpCard(paging, wanted.list, within(wanted.from));
  return pageCard(
    paging,
    "page" in wanted ? within(wanted.page) : pageOf(paging, targetsOf(paging)[wanted.target]?.row ?? 0),
  );
}

function pageOf({ pages }: Paging, row: number): number {
  return pages.findIndex(({ to }) => row < to);
}

function targetsOf({ findings, files }: Paging): Target[] {
  return [...findings, ...files];
}

function buttonTo({ change }: Paging, label: string, wanted: Wanted): Button {
  return { label, payload: changePayload("page", change, numberOf(wanted)) };
}

function identity({ change }: Paging): Line {
  return [literal(change.id), ` · revision ${change.revision}`];
}

function findingLine({ allowed, severity, file, line, message }: Finding): Line {
  return [
    allowed ? "☑️ " : severity === "dangerous" ? "🛑 " : "⚠️ ",
    literal(`${endOf(file, 50)}:${line}`, 70),
    " ",
    literal(message, 90),
  ];
}

function fileLine({ path, status, added, removed }: ChangedFile): Line {
  const word = { added: "new, ", removed: "removed, ", modified: "" }[status];
  return [literal(endOf(path, 80), 90), ` ${word}+${added} −${removed}`];
}

function pageCard(paging: Paging, number: number): Drawing {
  const { rows, pages, files, findings, remark } = paging;
  const { from, to } = pages[number] ?? { from: 0, to: 0 };
  const continued = files.findLast(({ row }) => row <= from);
  const flagged = findings.filter(({ row }) => row >= from && row < to);
  const unlisted = flagged.length - FINDINGS_A_PAGE;
  const canJump = pages.length > 1 && files.length + findings.length > 1;
  const buttons = [
    ...(number > 0 ? [buttonTo(paging, "‹ Back", { page: number - 1 })] : []),
    ...(number < pages.length - 1 ? [buttonTo(paging, "Next ›", { page: number + 1 })] : []),
    ...(canJump ? [buttonTo(paging, "Jump", { list: 0, from: number })] : []),
  ];
  return card(`📄 Diff, page ${number + 1} of ${pages.length}`, {
    subject: subjectOf(paging.change),
    lines: [
      ...(continued && continued.row < from ? [[literal(endOf(continued.file.path, 80), 90), ", continued"]] : []),
      ...flagged.slice(0, FINDINGS_A_PAGE).map(({ finding }) => findingLine(finding)),
      ...(unlisted > 0 ? [[`⚠️ and ${counted(unlisted, "more finding")} on this page`]] : []),
    ],
    code: rows.slice(from, to),
    footer: [...(remark ? [[remark]] : []), identity(paging)],
    buttons: buttons.length > 0 ? [buttons] : [],
  });
}

function jumpCard(paging: Paging, wanted: number, page: number): Drawing {
  const targets = targetsOf(paging);
  const last = Math.max(0, Math.ceil(targets.length / TARGETS_A_LIST) - 1);
  const list = Math.min(wanted, last);
  const first = list * TARGETS_A_LIST;
  const shown = targets.slice(first, first + TARGETS_A_LIST);
  const numbers = shown.map((_, index) => buttonTo(paging, String(first + index + 1), { target: first + index }));
  const turns = [
    ...(list > 0 ? [buttonTo(paging, "‹ Back", { list: list - 1, from: page })] : []),
    ...(list < last ? [buttonTo(paging, "Next ›", { list: list + 1, from: page })] : []),
    buttonTo(paging, `Return to page ${page + 1}`, { page }),
  ];
  return card(`📄 Jump to a ${paging.findings.length > 0 ? "finding or a " : ""}file`, {
    subject: subjectOf(paging.change),
    lines: shown.map((target, index) => [
      { strong: `${first + index + 1}` },
      " ",
      ...("finding" in target ? findingLine(target.finding) : fileLine(target.file)),
      ` · page ${pageOf(paging, target.row) + 1}`,
    ]),
    footer: [...(last > 0 ? [[`${first + 1} to ${first + shown.length} of ${targets.length}`]] : []), identity(paging)],
    buttons: [...inRows(numbers), turns],
  });
}
