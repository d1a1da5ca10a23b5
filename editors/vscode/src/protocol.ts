// The server's own requests. docs/protocol.md describes them.

export interface Position {
  line: number;
  character: number;
}

export interface Location {
  uri: string;
  range: { start: Position; end: Position };
}

export interface Cursor {
  uri?: string;
  position?: Position;
}

export interface Heat {
  line: number;
  share: number;
  level: number;
  stale: boolean;
  waiting: boolean;
}

export interface Item {
  label: string;
  description: string;
  current?: boolean;
  /** Only a run has these. */
  baseline?: boolean;
  name?: string;
  location?: Location;
  command?: { command: string; arguments: Record<string, unknown>[] };
}

export interface Status {
  state: "loading" | "none" | "ready";
  /** What is being recorded just now. */
  recording: string | null;
  folder: string | null;
  profile: string | null;
  filters: string[];
  text: string;
  details: string[];
  problems: string[];
  advice: string[];
  diagnostics: Diagnostic[];
  baseline: string | null;
  canRecordAgain: boolean;
  /** A newer recording, which the user's choice keeps off the screen. */
  newer: string | null;
}

export interface Diagnostic {
  code: string;
  severity: "note" | "advice" | "warning" | "error";
  location: { file: string } | null;
  message: string;
  remedy: string | null;
}

export interface Explanation {
  answer: string;
  text: string;
}

/** A row of the tree or of the table. */
export interface Row {
  label: string;
  /** The function's id, which the filters take. Names may be equal, and ids are not. */
  function: number | null;
  name: string | null;
  location: Location | null;
  dependency: Location | null;
}

export interface TreeRow extends Row {
  function: number;
  name: string;
  depth: number;
  total: number;
  share: string;
  text: string;
  own: boolean;
  waiting: number;
  change: { before: number; significant: boolean; text: string } | null;
}

export interface TableRow extends Row {
  place: string;
  own: string;
  self: string;
  total: string;
  waiting: boolean;
  change: string | null;
}

export interface Rows<Kind extends Row = Row> {
  profile: string;
  heading: string;
  /** The run and its baseline, for people. */
  title: string;
  against: string | null;
  rows: Kind[];
}

export interface Tree extends Rows<TreeRow> {
  estimated: boolean;
}

export interface Table extends Rows<TableRow> {
  count: number;
}

/** Times are nanoseconds. */
export interface Activity {
  duration: number;
  range: [number, number] | null;
  threads: { name: string; value: string | null; levels: number[]; waiting: boolean[] }[];
}

export interface ListingRow {
  text: string;
  level: number;
  lines: number[];
  location: Location | null;
  target: number | null;
  instruction: boolean;
}

export interface Listing {
  first: number;
  last: number;
  rows: ListingRow[];
}

export interface BuildOffer {
  file: string;
  program: string;
  build: { command: string; folder: string } | null;
}

/** A row of `profhint processes`. */
export interface Process {
  pid: number;
  command: string;
  folder: string | null;
  in_workspace: boolean;
  ports: number[];
}

/** A main, a test or a benchmark, and the command that runs it. */
export interface Runnable {
  /** Its file differs from that of HEAD. */
  changed: boolean;
  line: number;
  folder: string;
  command: string[];
}
