// Stands in for VS Code, and answers the flame graph's page from the report's data.

import type { FromPage, ToPage } from "../../src/messages";
import type { Tree } from "../../src/protocol";
import { type Place, goTo, report } from "./data";

const SWITCHES = ["callers", "libraries", "compared"];
let shown: Tree | undefined;

function postMessage(message: FromPage): void {
  if (message.kind === "fetch") {
    const shape = message.shape as Record<string, boolean>;
    shown =
      report.trees[SWITCHES.reduce((bits, name, at) => bits + (shape[name] ? 1 << at : 0), 0)];
    const data = shown ? { ...shown, title: report.title, against: report.baseline } : null;
    const answer: ToPage<Tree> = { data, filters: [], activity: null };
    window.dispatchEvent(new MessageEvent("message", { data: answer }));
  } else if (message.kind === "open" && message.takeFocus) {
    const place = shown?.rows[message.row]?.location as Place | null | undefined;
    if (place) goTo(place);
  }
}

Object.assign(window, {
  acquireVsCodeApi: () => ({
    postMessage,
    getState: () => ({ compared: report.baseline !== null }),
    setState: () => undefined,
    hasNoFilters: true,
  }),
});
