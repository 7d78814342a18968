// What a card may show of a diff. It is stored with a review, so a field can be added but never renamed.

/** `capability` runs on load or sets what the agent may do. `layout` is blank, moved and re-wrapped lines. */
export type ExcerptKind =
  | "capability"
  | "safeguard"
  | "value"
  | "script"
  | "description"
  | "removal"
  | "nesting"
  | "rewording"
  | "addition"
  | "removedFile"
  | "layout"
  | "unread";

/** One difference as a card shows it. All of its text is masked. */
export interface Excerpt {
  kind: ExcerptKind;
  path: string;
  section: string;
  /** One of a new file's commands, which are listed together without the text between them. */
  isListed?: true | undefined;
  /** One of the short differences that follow the ranked ones, without their sections. */
  isSmall?: true | undefined;
  /** Its first line in the new file, or where a removed line stood. */
  line: number;
  /** Its place among the differences of its file. Two whose places are consecutive have nothing between them. */
  place: number;
  text: string[];
  /** How many changed lines it stands for. */
  count: number;
}

export interface Preview {
  /** The diff of a change that is small enough to be shown whole. */
  whole?: string[] | undefined;
  /** The most important first. */
  excerpts: Excerpt[];
  /** The headings of a new skill. */
  outline?: { headings: string[]; total: number } | undefined;
}
