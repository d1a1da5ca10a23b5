// The table of lines or functions. The server sorts and searches it.

import type { Table, TableRow } from "../src/protocol";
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
import "./table.css";

type Figure = "own" | "self" | "total" | "change";

/** From this width in pixels, there is room for a third figure. */
const WIDE = 420;

const ONLY_NOISE = "≈ is within noise. Compare with HEAD can see a smaller change.";
const MEANINGS = {
  own: "Self, and the library code that it calls",
  self: "Spent in it alone",
  total: "With all that it calls",
  change: "Of its own cost, against the baseline",
  name: "Name",
};

interface Shape {
  lines: boolean;
  /** Null until the user picks a column. The server then sorts as the command line does. */
  sort: Figure | "name" | null;
  reversed: boolean;
  search: string;
}

const [shape, keep] = keptState<Shape>({ lines: true, sort: null, reversed: false, search: "" });
const list = new List("listbox", "Costs");
const headings = element("div", { className: "row headings" });
const note = element("p", { className: "note" });

function change(part: Partial<Shape>): void {
  keep(part);
  send({ kind: "fetch", shape });
}

function heading(column: Figure | "name", sorted: Figure | "name"): HTMLElement {
  const isSorted = column === sorted;
  const arrow = shape.reversed === (column === "name") ? "↓" : "↑";
  const properties = {
    id: column,
    className: column === "name" ? "name" : "figure",
    title: MEANINGS[column],
  };
  const button = element("button", properties, isSorted ? `${column} ${arrow}` : column);
  button.onclick = () => change({ sort: column, reversed: isSorted && !shape.reversed });
  return button;
}

function item(row: TableRow, figures: Figure[]): HTMLElement {
  const shares = (["total", "own", "self"] as const).filter((figure) => row[figure]);
  const title = [
    shape.lines ? row.label : row.name,
    row.place + describeDependency(row),
    shares.map((figure) => `${row[figure]} ${figure}`).join(" · "),
  ].join("\n");
  const made = element(
    "div",
    { className: row.location ? "row" : "row library", role: "option", title },
    element("span", { className: "name" }, row.label),
    element(
      "span",
      { className: "place" },
      row.place.replace(/.*[\\/]/, "") + (row.waiting ? " · waiting" : ""),
    ),
    ...figures.map((figure) =>
      element("span", { className: `figure ${figure}` }, row[figure] ?? ""),
    ),
  );
  made.classList.toggle("waiting", row.waiting);
  offerFilters(made, row);
  return made;
}

onData<Table>(({ data }) => {
  const { rows = [], count = 0, against } = data ?? {};
  const second = against ? "change" : "total";
  const isWide = document.body.clientWidth >= WIDE;
  const figures: Figure[] = isWide
    ? ["own", against ? "change" : "self", "total"]
    : ["own", second];
  const sorted = shape.sort ?? (against ? "change" : "own");
  if (data && ![...figures, "name"].includes(sorted)) {
    change({ sort: null, reversed: false });
    return;
  }
  const focused = headings.contains(document.activeElement) && document.activeElement?.id;
  headings.replaceChildren(...["name" as const, ...figures].map((it) => heading(it, sorted)));
  if (focused) document.getElementById(focused)?.focus();
  list.show(new Map(rows.map((row, index) => [index, item(row, figures)])));
  const none = shape.lines ? "No line has cost. Choose Functions above." : "No function has cost.";
  if (!data) note.textContent = NO_PROFILE;
  else if (count === 0) note.textContent = shape.search ? "Nothing matches." : none;
  else if (rows.every((row) => row.change === "≈")) note.textContent = ONLY_NOISE;
  else
    note.textContent =
      count > rows.length ? `The first ${rows.length} of ${count}. Search for others.` : "";
});

const kind = element("select", { ariaLabel: "Rows" }, new Option("Lines"), new Option("Functions"));
kind.selectedIndex = shape.lines ? 0 : 1;
kind.onchange = () => change({ lines: kind.selectedIndex === 0 });
const search = element("input", {
  type: "search",
  placeholder: "Search",
  ariaLabel: "Search",
  value: shape.search,
});
search.oninput = () => change({ search: search.value });
onKey(search, ({ key }) => {
  if (key === "ArrowDown") list.element.focus();
  return key === "ArrowDown";
});
matchMedia(`(min-width: ${WIDE}px)`).onchange = () => change({});
document.body.append(element("header", {}, kind, search), headings, list.element, note);
change({});
