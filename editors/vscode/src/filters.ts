// Focus, ignore, hide and the time range, from a view, the cursor or the palette.

import * as vscode from "vscode";
import { cursor } from "./editor";
import { clickedFunction } from "./flameGraph";
import type { Verb } from "./messages";
import type { Server } from "./server";

const VERBS: (vscode.QuickPickItem & { label: Verb })[] = [
  { label: "focus", description: "Keep only the samples that have such a frame" },
  { label: "ignore", description: "Drop the samples that have such a frame" },
  { label: "hide", description: "Drop such frames, and give their cost to their callers" },
];

/** A view's menu gives a row, and a key binding may give a pattern. The editor's menu gives a file. */
export function narrow(server: Server, verb: Verb, given?: object): Promise<unknown> {
  const subject = given instanceof vscode.Uri ? {} : (given ?? { function: clickedFunction() });
  return server.execute(`profhint.${verb}`, { ...cursor(), ...subject });
}

export async function narrowByPattern(server: Server): Promise<void> {
  const verb = await vscode.window.showQuickPick(VERBS, { title: "Filter by pattern" });
  const pattern =
    verb &&
    (await vscode.window.showInputBox({
      title: verb.description,
      prompt: "A regular expression for the name of a function, a file or a module",
    }));
  if (verb && pattern) await narrow(server, verb.label, { pattern });
}

export async function chooseTime(server: Server, given?: { range?: string | null }): Promise<void> {
  const ask = (): Thenable<string | undefined> =>
    vscode.window.showInputBox({
      title: "Time range",
      prompt: "From the first sample. Leave it empty for the whole run.",
      placeHolder: "2s..6s",
    });
  const range = given?.range === undefined ? await ask() : given.range;
  if (range !== undefined) await server.execute("profhint.chooseTime", { ...cursor(), range });
}
