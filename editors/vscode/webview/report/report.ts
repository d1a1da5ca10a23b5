// The page of `profhint export --to html`: the flame graph's page, between a summary and the source.

import "./standIn";
import "../flame";
import { element } from "../host";
import { type Line, type Place, idOf, report } from "./data";
import "./report.css";

function classOf({ hint }: Line): string {
  return hint?.level ? `line ${hint.waiting ? "waiting" : "heat"} level${hint.level}` : "line";
}

function listed(place: Place): HTMLElement[] {
  const file = report.files[place.file];
  const line = file?.lines.find(({ number }) => number === place.line);
  if (!file || !line?.hint) return [];
  const link = element("a", { href: `#${idOf(place)}` }, `${file.name}:${place.line}`);
  const cells = [line.hint.label, link, element("code", {}, line.text.trim())];
  return [element("tr", {}, ...cells.map((cell) => element("td", {}, cell)))];
}

function list({ title, places }: (typeof report.lists)[number]): HTMLElement[] {
  const rows = places.flatMap(listed);
  return rows.length > 0 ? [element("h2", {}, title), element("table", {}, ...rows)] : [];
}

function source({ name, lines }: (typeof report.files)[number], file: number): HTMLElement[] {
  const rows = lines.map((line, index) => {
    const isAfterGap = line.number > (lines[index - 1]?.number ?? 0) + 1;
    const className = classOf(line) + (isAfterGap ? " gap" : "");
    const cells = [`${line.number}`, line.hint?.label ?? "", line.text];
    const id = idOf({ file, line: line.number });
    return element("tr", { id, className }, ...cells.map((cell) => element("td", {}, cell)));
  });
  const table = element("table", {}, ...rows);
  return [element("h2", {}, name), element("div", { className: "source" }, table)];
}

const flame = Array.from(document.body.children).filter(({ tagName }) => tagName !== "SCRIPT");
document.title = `${report.title} · profhint`;
document.body.append(
  element("h1", {}, report.title),
  element("p", { id: "summary" }, report.summary.join(" · ")),
  ...report.lists.flatMap(list),
  element("h2", {}, "Flame graph"),
  element("section", { id: "flame" }, ...flame),
  ...report.files.flatMap(source),
);
// The graph has a new width.
window.dispatchEvent(new Event("resize"));
