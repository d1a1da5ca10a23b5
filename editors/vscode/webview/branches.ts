// The rows of a tree with their parents and children. Nothing here recurses, so any depth will do.

import type { TreeRow } from "../src/protocol";

export interface Branch {
  row: TreeRow;
  index: number;
  parent: Branch | undefined;
  children: Branch[];
}

/** `rows` are in reading order, and so is the result. */
export function link(rows: TreeRow[]): Branch[] {
  const path: Branch[] = [];
  return rows.map((row, index) => {
    const branch: Branch = { row, index, parent: path[row.depth - 1], children: [] };
    branch.parent?.children.push(branch);
    path[row.depth] = branch;
    return branch;
  });
}

/** A branch and its callers, from the root. */
export function pathTo(branch: Branch | undefined): Branch[] {
  const path = [];
  for (let step = branch; step; step = step.parent) path.push(step);
  return path.reverse();
}

/** The functions from the root to a branch. Unlike its index, they outlast a new profile. */
export function idsTo(branch: Branch | undefined): number[] {
  return pathTo(branch).map(({ row }) => row.function);
}

/** The last branch that a path of function ids still leads to. */
export function follow(all: Branch[], ids: number[]): Branch | undefined {
  let found: Branch | undefined;
  let choices = all.filter(({ parent }) => !parent);
  for (const id of ids) {
    const next = choices.find(({ row }) => row.function === id);
    if (!next) break;
    found = next;
    choices = next.children;
  }
  return found;
}
