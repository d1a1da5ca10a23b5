// The list of stored runs, and what can be done with one.

import * as vscode from "vscode";
import { cursor, literal } from "./editor";
import { asChoice, choose } from "./pickers";
import type { Item } from "./protocol";
import type { Server } from "./server";

/** Runs of one long command differ only in their descriptions, which need room in the side bar. */
const LABEL_WIDTH = 18;

/** `run` is its `@ID`. */
export interface Run {
  label: string;
  description: string;
  run: unknown;
  current?: boolean;
  baseline?: boolean;
  name?: string;
}

const asRun = ({ command, ...rest }: Item): Run => ({ ...rest, run: command?.arguments[0]?.run });

/** A named run is one that the user meant to keep. */
async function mayForget(name: string | undefined): Promise<boolean> {
  if (name === undefined) return true;
  const options = { modal: true, detail: "It cannot be brought back." };
  const question = literal(`Forget the run "${name}"?`);
  return Boolean(await vscode.window.showWarningMessage(question, options, "Forget"));
}

/** What can be done with a run, by the name of its command. */
export function runActions(server: Server): Record<string, (run: Run) => Promise<unknown>> {
  const execute = async (name: string, argument: object): Promise<void> => {
    await server.execute(`profhint.${name}`, { ...cursor(), ...argument });
    server.announceChange();
  };
  return {
    showRun: ({ run }) => execute("chooseProfile", { path: run }),
    compareRun: ({ run }) => execute("chooseBaseline", { path: run }),
    renameRun: async ({ run, name: value }) => {
      const prompt = "A named run is kept for good. An empty name takes that back.";
      const name = await vscode.window.showInputBox({ title: "Name of the run", prompt, value });
      if (name !== undefined) await execute("nameRun", { run, name });
    },
    removeRun: async ({ run, name }) => (await mayForget(name)) && execute("forgetRun", { run }),
  };
}

export async function pickRun(server: Server): Promise<void> {
  const items = await server.request<Item[]>("profhint/list", { name: "runs", ...cursor() });
  if (items.length === 0) {
    void vscode.window.showInformationMessage("profhint: no run is stored yet. Record one first.");
    return;
  }
  const runs = items.map((item) => ({ ...asRun(item), ...asChoice(item) }));
  const run = await choose(runs, "Runs");
  if (!run) return;
  const actions = [
    { label: "Show it", name: "showRun" },
    run.baseline
      ? { label: "Stop comparing", name: "stopComparing" }
      : { label: "Compare with it", name: "compareRun" },
    { label: "Name it…", name: "renameRun" },
    { label: "Forget it", name: "removeRun" },
  ];
  const options = { title: run.label, placeHolder: run.description };
  const action = await vscode.window.showQuickPick(actions, options);
  if (action) await vscode.commands.executeCommand(`profhint.${action.name}`, run);
}

export function showRuns(server: Server): vscode.Disposable {
  return vscode.window.registerTreeDataProvider<Run>("profhint.runList", {
    onDidChangeTreeData: server.onDidChange,
    getChildren: async () => {
      const items = await server.query<Item[]>("profhint/list", { name: "runs", ...cursor() });
      return (items ?? []).map(asRun);
    },
    getTreeItem: (run) => ({
      label: run.label.length > LABEL_WIDTH ? `${run.label.slice(0, LABEL_WIDTH - 1)}…` : run.label,
      description: run.description,
      tooltip: `${run.label}\n${run.description}\n${String(run.run)}`,
      iconPath: new vscode.ThemeIcon(run.current ? "eye" : run.baseline ? "diff" : "history"),
      contextValue: run.baseline ? "baseline" : "other",
      command: { command: "profhint.showRun", title: "Show", arguments: [run] },
    }),
  });
}
