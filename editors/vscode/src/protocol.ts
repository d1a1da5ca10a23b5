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
  level: number;
  stale: boolean;
}

export interface Item {
  label: string;
  description: string;
  location?: Location;
  command?: { command: string; arguments: Record<string, unknown>[] };
}

export interface Status {
  state: "loading" | "none" | "ready";
  profile: string | null;
  text: string;
  details: string[];
  problems: string[];
  advice: string[];
}

export interface Explanation {
  answer: string;
  text: string;
}

export interface TreeRow {
  name: string;
  depth: number;
  total: number;
  text: string;
  location: Location | null;
}

export interface Tree {
  profile: string;
  metric: string;
  total: number;
  estimated: boolean;
  rows: TreeRow[];
}

export interface Branch extends TreeRow {
  children: Branch[];
}

/** Nests rows that come in reading order. */
export function nest(rows: TreeRow[]): Branch[] {
  const levels: Branch[][] = [[]];
  for (const row of rows) {
    const branch = { ...row, children: [] };
    levels[row.depth]?.push(branch);
    levels[row.depth + 1] = branch.children;
  }
  return levels[0] ?? [];
}

/** A main, a test or a benchmark, and the command that runs it. */
export interface Runnable {
  line: number;
  folder: string;
  command: string[];
}
