// Lays out and draws the frames of a flame graph.

import type { TreeRow } from "../src/protocol";
import { type Branch, link, pathTo } from "./branches";
import { describeDependency, element, offerFilters } from "./host";

/** In pixels. */
const HEIGHT = 20;
const MIN_WIDTH = 1;
const MIN_LABELLED = 16;

/** A compared frame is as wide as both runs together, so that code which is gone shows too. */
const weight = ({ total, change }: TreeRow): number => Math.max(0, total + (change?.before ?? 0));

export function describe(row: TreeRow): string {
  return [row.name, row.text, row.change?.text].filter(Boolean).join("  ");
}

/** Warm for the workspace's functions and cool for libraries, varied by name to part neighbours. */
function colour({ name, own, total, waiting, change }: TreeRow): string {
  if (change) {
    const size = Math.abs(total - change.before) / Math.max(total, change.before, 1);
    if (!change.significant) return "hsl(0 0% 82%)";
    return `hsl(${total > change.before ? 4 : 212} 90% ${84 - 20 * size}%)`;
  }
  const variety = [...name].reduce((sum, letter) => (sum * 31 + letter.charCodeAt(0)) % 97, 0) / 97;
  if (waiting > total / 2) return `hsl(${196 + 16 * variety} ${own ? 90 : 55}% ${own ? 68 : 78}%)`;
  return own ? `hsl(${14 + 28 * variety} 95% 66%)` : `hsl(212 22% ${70 + 10 * variety}%)`;
}

export class Graph {
  readonly branches: Branch[];
  /** By row: where it starts, in the unit of its weight. */
  private readonly starts: number[] = [];
  private readonly whole: number;
  /** The frames that are wide enough to be drawn, in reading order. */
  drawn = new Map<Branch, HTMLElement>();

  constructor(rows: TreeRow[]) {
    this.branches = link(rows);
    const next = [0];
    for (const { row } of this.branches) {
      const start = next[row.depth] ?? 0;
      this.starts.push(start);
      [next[row.depth], next[row.depth + 1]] = [start + weight(row), start];
    }
    this.whole = next[0] ?? 0;
  }

  /** The part of the whole that is in or under a frame that matches. */
  shareOf(matches: (row: TreeRow) => boolean): number {
    const under = new Set<Branch | undefined>();
    let [sum, whole] = [0, 0];
    for (const branch of this.branches) {
      const isUnder = under.has(branch.parent);
      if (isUnder || matches(branch.row)) under.add(branch);
      sum += !isUnder && under.has(branch) ? branch.row.total : 0;
      whole += branch.parent ? 0 : branch.row.total;
    }
    return sum / (whole || 1);
  }

  draw(canvas: HTMLElement, zoom: Branch | undefined, matches?: (row: TreeRow) => boolean): void {
    const [from, span] = zoom ? [this.starts[zoom.index] ?? 0, weight(zoom.row)] : [0, this.whole];
    const [above, pixels, all] = [
      new Set(pathTo(zoom)),
      canvas.clientWidth,
      document.createDocumentFragment(),
    ];
    let depth = 0;
    this.drawn = new Map();
    for (const branch of this.branches) {
      const { row, index, parent } = branch;
      const isInside = !zoom || (row.depth > zoom.row.depth && parent && this.drawn.has(parent));
      const [left, width] = above.has(branch)
        ? [0, 1]
        : [((this.starts[index] ?? 0) - from) / span, weight(row) / span];
      if (!above.has(branch) && !(isInside && width * pixels >= MIN_WIDTH)) continue;
      const label = row.change?.significant ? `${row.label} ${row.change.text}` : row.label;
      const frame = element(
        "div",
        {
          id: `frame-${index}`,
          className: "frame",
          role: "treeitem",
          ariaLevel: String(row.depth + 1),
        },
        width * pixels >= MIN_LABELLED ? label : "",
      );
      frame.title = describe(row) + describeDependency(row);
      frame.dataset.row = String(index);
      frame.classList.toggle("above", above.has(branch) && branch !== zoom);
      if (matches) frame.classList.add(matches(row) ? "found" : "faded");
      frame.style.setProperty("--colour", colour(row));
      Object.assign(frame.style, {
        left: `${100 * left}%`,
        width: `${100 * width}%`,
        top: `${row.depth * HEIGHT}px`,
      });
      offerFilters(frame, row);
      this.drawn.set(branch, frame);
      all.append(frame);
      depth = Math.max(depth, row.depth + 1);
    }
    canvas.style.height = `${depth * HEIGHT}px`;
    canvas.replaceChildren(all);
  }

  /** The drawn frame that an arrow key leads to. */
  neighbour(branch: Branch, key: string): Branch | undefined {
    const level = [...this.drawn.keys()].filter(({ row }) => row.depth === branch.row.depth);
    const ways: Record<string, Branch | undefined> = {
      ArrowUp: branch.parent,
      ArrowDown: branch.children.find((child) => this.drawn.has(child)),
      ArrowLeft: level[level.indexOf(branch) - 1],
      ArrowRight: level[level.indexOf(branch) + 1],
    };
    return ways[key];
  }
}
