// The flame graph's page: its controls, and what the mouse and the keyboard do in the graph.

import type { ToPage } from "../src/messages";
import type { Tree, TreeRow } from "../src/protocol";
import { type Branch, follow, idsTo, pathTo } from "./branches";
import { Graph, describe } from "./graph";
import { NO_PROFILE, actOnRow, element, hasFilters, keptState, onData, onKey, send } from "./host";
import { strip } from "./strip";
import "./flame.css";

const MIN_SHARE = 0.05;
const FILTER_HELP = hasFilters ? " · f, i, h: focus, ignore, hide" : "";
const HELP = `Click or Space: zoom · Esc: out · Enter: source${FILTER_HELP} · /: search`;
const CHANGE_HELP =
  "Red grew, blue shrank, grey is within noise. Widths are of both runs together.";

type Mode = "callers" | "libraries" | "compared";

/** `zoom` and `selected` are paths of function ids, which outlast a new profile. */
const [state, keep] = keptState({
  callers: false,
  libraries: false,
  compared: false,
  search: "",
  zoom: [] as number[],
  selected: [] as number[],
});
const title = element("span", { id: "title" });
const filters = element("span", { id: "filters" });
const activity = element("div", { id: "strip" });
const found = element("span", { id: "found", role: "status" });
const details = element("p", { id: "details" });
const canvas = element("div", { id: "graph", tabIndex: 0, role: "tree", ariaLabel: "Flame graph" });
const search = element("input", {
  id: "search",
  type: "search",
  placeholder: "Search",
  ariaLabel: "Search",
  value: state.search,
});
let graph = new Graph([]);
let help = HELP;

const selected = (): Branch | undefined => {
  const kept = pathTo(follow(graph.branches, state.selected)).findLast((at) => graph.drawn.has(at));
  return kept ?? graph.drawn.keys().next().value;
};

function fetch(): void {
  const { callers, libraries, compared } = state;
  send({ kind: "fetch", shape: { callers, libraries, compared, minShare: MIN_SHARE } });
}

function mark(): void {
  const branch = selected();
  const frame = branch && graph.drawn.get(branch);
  canvas.querySelector("[aria-selected]")?.removeAttribute("aria-selected");
  frame?.setAttribute("aria-selected", "true");
  canvas.setAttribute("aria-activedescendant", frame?.id ?? "");
}

function draw(): void {
  const term = state.search.trim().toLowerCase();
  const matches = (row: TreeRow): boolean =>
    [row.name, row.label].some((text) => text.toLowerCase().includes(term));
  graph.draw(canvas, follow(graph.branches, state.zoom), term ? matches : undefined);
  const hasMatch = term && graph.branches.some(({ row }) => matches(row));
  const share = (): string => `${(100 * graph.shareOf(matches)).toFixed(1)}% in or under a match`;
  found.textContent = hasMatch ? share() : term && `No match of ${MIN_SHARE}% or more`;
  mark();
}

function select(branch: Branch): void {
  keep({ selected: idsTo(branch) });
  mark();
  details.textContent = describe(branch.row);
  graph.drawn.get(branch)?.scrollIntoView({ block: "nearest" });
}

function zoomTo(branch?: Branch): void {
  keep({ zoom: idsTo(branch) });
  draw();
}

function branchAt({ target }: Event): Branch | undefined {
  return graph.branches[Number((target as HTMLElement).dataset.row ?? NaN)];
}

function toggle(mode: Mode, label: string): HTMLLabelElement {
  const box = element("input", { id: mode, type: "checkbox", checked: state[mode] });
  box.onchange = () => {
    keep({ [mode]: box.checked, ...(mode === "compared" ? {} : { zoom: [], selected: [] }) });
    fetch();
  };
  return element("label", {}, box, label);
}

function chip(filter: string): HTMLElement {
  const button = element(
    "button",
    { className: "chip", title: `Remove the filter: ${filter}` },
    `${filter} ×`,
  );
  button.onclick = () => send({ kind: "clear", filter });
  return button;
}

const compared = toggle("compared", "Change");

function show({ data, filters: inForce, activity: times }: ToPage<Tree>): void {
  const isCompared = Boolean(data?.against) && state.compared;
  const [metric] = data?.heading.split(" · ") ?? [];
  title.textContent = data
    ? `${data.title} · ${metric}${isCompared ? ` · against ${data.against}` : ""}`
    : "";
  title.title = title.textContent;
  filters.replaceChildren(...inForce.map(chip));
  const hadFocus = document.activeElement?.id === "time";
  const timeless = element(
    "p",
    { className: "note" },
    data ? "This profile has no timeline, so it has no time range." : NO_PROFILE,
  );
  activity.replaceChildren(...(times ? strip(times) : [timeless]));
  if (hadFocus) document.getElementById("time")?.focus();
  compared.title = data?.against ? `Against ${data.against}` : "Choose a baseline first";
  compared.control?.toggleAttribute("disabled", !data?.against);
  help =
    (data?.estimated ? "Paths (~) are estimated from a call graph. " : "") +
    (isCompared ? CHANGE_HELP : HELP);
  details.textContent = help;
  const isFirst = graph.branches.length === 0;
  graph = new Graph(data?.rows ?? []);
  draw();
  // The page is loaded anew after a switch of tabs, and starts at its top.
  const zoomed = follow(graph.branches, state.zoom);
  if (isFirst && zoomed) graph.drawn.get(zoomed)?.scrollIntoView({ block: "center" });
}

canvas.onclick = (event) => {
  const branch = branchAt(event);
  zoomTo(branch);
  if (!branch) return;
  select(branch);
  send({ kind: "open", row: branch.index, takeFocus: false });
};
canvas.onmouseover = (event) => {
  const branch = branchAt(event);
  details.textContent = branch ? describe(branch.row) : help;
};
canvas.onmouseleave = () => (details.textContent = help);
onKey(canvas, (event) => {
  const branch = selected();
  if (event.key === "/") search.focus();
  else if (event.key === "Escape") zoomTo(undefined);
  else if (event.key === "Backspace") zoomTo(follow(graph.branches, state.zoom)?.parent);
  else if (!branch) return false;
  else if (event.key === " ") zoomTo(branch);
  else if (event.key.startsWith("Arrow")) select(graph.neighbour(branch, event.key) ?? branch);
  else return actOnRow(event, branch.index);
  return true;
});
search.oninput = () => {
  keep({ search: search.value });
  draw();
};
// Enter goes to the widest frame that was found.
onKey(search, ({ key }) => {
  if (key !== "Enter" && key !== "ArrowDown") return false;
  const hits = [...graph.drawn].filter(([, frame]) => frame.classList.contains("found"));
  const [widest] = hits.map(([branch]) => branch).sort((a, b) => b.row.total - a.row.total);
  if (widest) select(widest);
  canvas.focus();
  return true;
});

document.body.append(
  element("header", {}, title, filters),
  element(
    "header",
    {},
    toggle("callers", "Bottom up"),
    toggle("libraries", "Libraries"),
    compared,
    found,
    search,
  ),
  activity,
  element("main", {}, canvas),
  details,
);
onData<Tree>(show);
window.addEventListener("resize", draw);
window.addEventListener("focus", () => document.activeElement === document.body && canvas.focus());
fetch();
