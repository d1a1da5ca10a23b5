// What every page needs. Names come from a profile, so they are only ever set as text.

import type { FromPage, Notice, ToPage, Verb } from "../src/messages";
import type { Row, Rows } from "../src/protocol";

declare function acquireVsCodeApi(): {
  postMessage(message: FromPage): void;
  getState(): object | undefined;
  setState(state: object): void;
  /** Only an exported page's stand-in has this. */
  hasNoFilters?: boolean;
};

const VERBS: Record<string, Verb | undefined> = { f: "focus", i: "ignore", h: "hide" };
const NOTICE_MS = 4000;
const host = acquireVsCodeApi();

/** What a page says when there is nothing to draw. */
export const NO_PROFILE = "No profile is loaded. Record one with Profhint: Record a Command.";

export const hasFilters = !host.hasNoFilters;

export const send = (message: FromPage): void => host.postMessage(message);

export function onData<Data extends Rows>(show: (message: ToPage<Data>) => void): void {
  window.addEventListener("message", ({ data }: MessageEvent<ToPage<Data> | Notice>) =>
    "notice" in data ? showNotice(data) : show(data),
  );
}

function showNotice({ notice }: Notice): void {
  document.getElementById("notice")?.remove();
  const shown = element("p", { id: "notice", role: "status" }, notice);
  document.body.append(shown);
  setTimeout(() => shown.remove(), NOTICE_MS);
}

/** A page is loaded anew whenever it comes back into view. Its state outlives that. */
export function keptState<State extends object>(
  first: State,
): [State, (change: Partial<State>) => void] {
  const state = { ...first, ...host.getState() };
  return [state, (change) => host.setState(Object.assign(state, change))];
}

export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: Partial<HTMLElementTagNameMap[Tag]> = {},
  ...children: (Node | string)[]
): HTMLElementTagNameMap[Tag] {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** Gives an element the editor's own menu, with the filters. */
export function offerFilters(target: HTMLElement, { function: id }: Row): void {
  const context = {
    webviewSection: "function",
    function: id,
    preventDefaultContextMenuItems: true,
  };
  if (id !== null) target.dataset.vscodeContext = JSON.stringify(context);
}

/** The keys that mean the same on every row. Says whether it was one of them. */
export function actOnRow(event: KeyboardEvent, row: number): boolean {
  const verb = VERBS[event.key.toLowerCase()];
  if (verb) send({ kind: "filter", row, verb });
  if (event.key === "Enter") send({ kind: "open", row, takeFocus: true });
  return Boolean(verb) || event.key === "Enter";
}

/** `handle` says whether it took a key. Those with a modifier are the editor's. */
export function onKey(target: HTMLElement, handle: (event: KeyboardEvent) => boolean): void {
  target.addEventListener("keydown", (event) => {
    if (!event.ctrlKey && !event.metaKey && !event.altKey && handle(event)) event.preventDefault();
  });
}

/** Where a click leads, if that is outside the workspace. */
export function describeDependency({ dependency }: Row): string {
  return dependency ? `\n${decodeURIComponent(new URL(dependency.uri).pathname)}` : "";
}
