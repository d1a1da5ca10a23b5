// The call tree. Figures have a column of their own, and indenting gives way before names do.

import type { Tree } from "../src/protocol";
import { type Branch, link } from "./branches";
import {
  NO_PROFILE,
  describeDependency,
  element,
  keptState,
  offerFilters,
  onData,
  onKey,
  send,
} from "./host";
import { List } from "./list";
import "./tree.css";

/** In pixels for each level, and in percent of the width for all of them. */
const INDENT = 10;
const MAX_INDENT = 30;
/** The hottest path opens as far as it keeps this part of the whole. */
const OPENED = 0.1;

const [state, keep] = keptState({ of: "", open: [] as number[] });
const list = new List("tree", "Call tree");
const note = element("p", { className: "note" });
let all: Branch[] = [];
let open = new Set(state.open);

function setOpen({ index }: Branch, isOpen: boolean): void {
  if (isOpen) open.add(index);
  else open.delete(index);
  keep({ open: [...open] });
  draw();
}

function item(branch: Branch, deepest: number): HTMLElement {
  const { row, index, children } = branch;
  const twistie = element("span", { className: "twistie" });
  twistie.style.marginLeft = `min(${row.depth * INDENT}px, ${(row.depth / deepest) * MAX_INDENT}%)`;
  twistie.onclick = (event) => {
    event.stopPropagation();
    setOpen(branch, !open.has(index));
  };
  const made = element(
    "div",
    {
      className: row.own ? "row" : "row library",
      role: "treeitem",
      ariaLevel: String(row.depth + 1),
      ariaExpanded: children.length > 0 ? String(open.has(index)) : null,
      title: `${row.name}\n${row.text}${describeDependency(row)}`,
    },
    element("span", { className: "figure" }, row.share),
    twistie,
    element("span", { className: "name" }, row.label),
  );
  made.classList.toggle("waiting", row.waiting > row.total / 2);
  offerFilters(made, row);
  return made;
}

function draw(): void {
  const shown = new Set<Branch>();
  for (const branch of all) {
    const { parent } = branch;
    if (!parent || (shown.has(parent) && open.has(parent.index))) shown.add(branch);
  }
  const deepest = [...shown].reduce((depth, { row }) => Math.max(depth, row.depth), 1);
  list.show(new Map([...shown].map((branch) => [branch.index, item(branch, deepest)])));
}

onKey(list.element, ({ key }) => {
  const branch = all[list.selected];
  if (!branch || (key !== "ArrowLeft" && key !== "ArrowRight")) return false;
  const [wantsOpen, next] =
    key === "ArrowRight" ? [true, branch.children[0]] : [false, branch.parent];
  if (branch.children.length > 0 && open.has(branch.index) !== wantsOpen)
    setOpen(branch, wantsOpen);
  else if (next) list.select(next.index);
  return true;
});

onData<Tree>(({ data }) => {
  all = link(data?.rows ?? []);
  note.textContent = !data ? NO_PROFILE : all.length > 0 ? "" : "No function has cost.";
  // Another tree starts again from its own hottest path.
  const of = JSON.stringify([
    data?.profile,
    data?.heading,
    all.length,
    all[0]?.row.function,
    all[0]?.row.total,
  ]);
  if (of !== state.of) {
    const whole = all.reduce((sum, { row, parent }) => sum + (parent ? 0 : row.total), 0);
    open = new Set();
    for (let step = all[0]; step && step.row.total >= OPENED * whole; step = step.children[0])
      open.add(step.index);
    keep({ of, open: [...open] });
    list.selected = 0;
  }
  draw();
});
document.body.append(note, list.element);
window.addEventListener("focus", () => list.element.focus());
send({ kind: "fetch", shape: {} });
