import type { FileRef } from "../skills/edit.js";

/** One version of a third party's skill, and where it came from. It is part of the stored format. */
export interface Source<File = FileRef> {
  /** Without credentials. */
  url: string;
  /** The skill's folder in the repository. */
  path: string;
  /** What updates follow. Absent means the default branch. */
  ref?: string | undefined;
  /** These three are absent where another installer's version could not be found again. */
  commit?: string | undefined;
  tree?: string | undefined;
  /** As upstream has them: the base of the next update's merge. */
  files?: [path: string, file: File][] | undefined;
  /** Upstream's links and Git LFS pointers that stand for no file here. */
  leftOut?: string[] | undefined;
  license?: string | undefined;
  /** Of the latest commits to the skill since the version that this replaces, and how many there were. */
  subjects?: string[] | undefined;
  commits?: number | undefined;
  /** What a reviewer must read first. A change with any is never applied unread. */
  cautions?: string[] | undefined;
  /** A person named it on the command line, though `sources.allow` does not list it. */
  isUnrestricted?: boolean | undefined;
  /** The tool that it was adopted from. */
  installer?: string | undefined;
  /** Where the skill came from until that tool's lock named this source. */
  formerUrl?: string | undefined;
  /** Stands for what another installer's lock said at the time, so that its next install is noticed. */
  lock?: string | undefined;
}

export function mapSource<From, To>(source: Source<From>, convert: (file: From) => To): Source<To> {
  return { ...source, files: source.files?.map(([path, file]) => [path, convert(file)]) };
}

export function contentOfSource(source: Source | undefined): FileRef[] {
  return source?.files?.map(([, file]) => file) ?? [];
}
