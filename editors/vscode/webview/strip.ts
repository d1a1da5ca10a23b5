// The strip of activity by thread, on which a time range is chosen.

import type { Activity } from "../src/protocol";
import { element, send } from "./host";

/** A drag of fewer pixels is a click, which goes back to the whole run. */
const MIN_DRAG = 3;

/** To a thousandth of the run, or finer. */
function spell(time: number, duration: number): string {
  const [unit, scale] = duration >= 2e9 ? ["s", 1e9] : duration >= 2e6 ? ["ms", 1e6] : ["us", 1e3];
  const decimals = Math.max(0, 3 - Math.floor(Math.log10(duration / scale)));
  return `${Number((time / scale).toFixed(decimals))}${unit}`;
}

function track({ levels, waiting }: Activity["threads"][number]): HTMLElement {
  const bars = levels.map((level, slot) => {
    const bar = element("i", { className: waiting[slot] ? "waiting" : "" });
    bar.style.height = `${level}%`;
    return bar;
  });
  return element("div", { className: "track" }, ...bars);
}

function thread({ name, value }: Activity["threads"][number]): HTMLElement {
  const title = value === null ? name : `Show only thread ${name}`;
  const button = element("button", { title, disabled: value === null }, name);
  button.onclick = () => value !== null && send({ kind: "thread", value });
  return button;
}

export function strip({ duration, range, threads }: Activity): HTMLElement[] {
  const chosen = element("div", { className: "chosen", hidden: !range });
  const title = "Drag to choose a time range. Click for the whole run.";
  const tracks = element("div", { id: "tracks", title }, ...threads.map(track), chosen);
  const typed = element("input", {
    id: "time",
    ariaLabel: "Time range",
    placeholder: `0..${spell(duration, duration)}`,
  });
  const show = (from: number, to: number): void => {
    const [start, end] = [Math.min(from, to), Math.max(from, to)];
    chosen.hidden = false;
    chosen.style.left = `${(100 * start) / duration}%`;
    chosen.style.width = `${(100 * (end - start)) / duration}%`;
    typed.value = `${spell(start, duration)}..${spell(end, duration)}`;
  };
  const timeAt = ({ clientX }: PointerEvent): number => {
    const { left, width } = tracks.getBoundingClientRect();
    return duration * Math.max(0, Math.min(1, (clientX - left) / width));
  };
  tracks.onpointerdown = (down) => {
    if (down.button !== 0) return;
    tracks.setPointerCapture(down.pointerId);
    tracks.onpointermove = (move) => show(timeAt(down), timeAt(move));
    tracks.onpointerup = (up) => {
      tracks.onpointermove = tracks.onpointerup = null;
      send({
        kind: "time",
        range: Math.abs(up.clientX - down.clientX) < MIN_DRAG ? null : typed.value,
      });
    };
  };
  typed.onchange = () => send({ kind: "time", range: typed.value });
  if (range) show(...range);
  return [element("div", { id: "threads" }, ...threads.map(thread)), tracks, typed];
}
