// What `profhint export --to html` puts in its page.

import type { Tree } from "../../src/protocol";

/** An index into `files`, and a line's number. */
export interface Place {
  file: number;
  line: number;
}

export interface Line {
  number: number;
  text: string;
  hint: { label: string; level: number; waiting: boolean } | null;
}

interface Report {
  title: string;
  baseline: string | null;
  summary: string[];
  lists: { title: string; places: Place[] }[];
  /** By the bits of the flame graph's switches. A row's location is a `Place`. */
  trees: Tree[];
  files: { name: string; lines: Line[] }[];
}

export const report = JSON.parse(document.getElementById("data")?.textContent ?? "") as Report;

export const idOf = ({ file, line }: Place): string => `F${file}L${line}`;

/** Goes to a line, or to the next one that the page has. */
export function goTo({ file, line }: Place): void {
  const shown = report.files[file]?.lines.find(({ number }) => number >= line);
  if (shown) location.hash = idOf({ file, line: shown.number });
}
