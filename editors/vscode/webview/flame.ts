// Draws the flame graph. Names come from a profile, so they are only ever set as text.

import flamegraph from "d3-flame-graph";
import { select } from "d3-selection";
import { type Branch, type Tree, nest } from "../src/protocol";
import "./flame.css";

declare function acquireVsCodeApi(): { postMessage(message: number | "ready"): void };

interface Frame {
  name: string;
  value: number;
  text: string;
  row: number;
  isOwn: boolean;
  children: Frame[];
}

const HELP = "Click a frame to zoom and to open its source.";
const host = acquireVsCodeApi();
const element = (id: string): HTMLElement => document.getElementById(id) as HTMLElement;
let tree: Tree | null = null;

/** Warm for the workspace's functions and cool for libraries, varied by name to part neighbours. */
function colour(frame: Frame & { highlight?: boolean }): string {
  const variety =
    [...frame.name].reduce((sum, letter) => (sum * 31 + letter.charCodeAt(0)) % 97, 0) / 97;
  if (frame.highlight) return "hsl(290 85% 76%)";
  return frame.isOwn ? `hsl(${14 + 28 * variety} 95% 66%)` : `hsl(212 22% ${70 + 10 * variety}%)`;
}

function draw(): void {
  element("chart").replaceChildren();
  element("title").textContent = tree
    ? `${tree.profile} · ${tree.metric}`
    : "No profile is loaded.";
  element("details").textContent = tree
    ? HELP + (tree.estimated ? " Paths (~) are apportioned from a call graph." : "")
    : "";
  if (!tree) return;
  let row = 0;
  const frame = ({ name, total, text, location, children }: Branch): Frame => ({
    name,
    value: total,
    text,
    row: row++,
    isOwn: location !== null,
    children: children.map(frame),
  });
  const root = {
    name: "all",
    value: tree.total,
    text: "100%",
    row: -1,
    isOwn: false,
    children: nest(tree.rows).map(frame),
  };
  const describe = ({ data }: { data: Frame }): string => `${data.name}  ${data.text}`;
  const chart = flamegraph<Frame>()
    .width(element("chart").clientWidth)
    .cellHeight(20)
    .minFrameSize(1)
    .transitionDuration(0)
    .inverted(true)
    .label(describe)
    .setColorMapper(({ data }) => colour(data))
    .setSearchMatch(({ data }, term) => term !== "" && data.name.toLowerCase().includes(term))
    .onHover((node) => (element("details").textContent = describe(node)))
    .onClick(({ data }) => host.postMessage(data.row));
  select(element("chart")).datum<Frame>(root).call(chart);
  const search = element("search") as HTMLInputElement;
  search.oninput = () => chart.search(search.value.toLowerCase());
}

window.addEventListener("message", (message: MessageEvent<Tree | null>) => {
  tree = message.data;
  draw();
});
window.addEventListener("resize", draw);
host.postMessage("ready");
