// The list of stored runs, and what can be done with one.

import * as vscode from "vscode";
import { cursor, literal } from "./editor";
import type { Item } from "./protocol";
import type { Server } from "./server";

export async function pickRun(server: Server): Promise<void> {
  const at = cursor();
  const items = await server.request<Item[]>("profhint/list", { name: "runs", ...at });
  if (items.length === 0) {
    void vscode.window.showInformationMessage("profhint: no run is stored yet.");
    return;
  }
  const runs = items.map(({ label, description, command }) => ({
    label: literal(label),
    description: literal(description),
    run: command?.arguments[0]?.run,
  }));
  const picked = await vscode.window.showQuickPick(runs, {
    title: "Runs",
    matchOnDescription: true,
  });
  if (!picked) return;
  const { run, label, description } = picked;
  const execute = (name: string, argument: object): Promise<unknown> =>
    server.execute(`profhint.${name}`, { ...at, ...argument });
  const name = async (): Promise<void> => {
    const prompt = "A named run is kept for good. An empty name takes that back.";
    const name = await vscode.window.showInputBox({ title: "Name of the run", prompt });
    if (name !== undefined) await execute("nameRun", { run, name });
  };
  const actions = [
    { label: "Show it", act: () => execute("chooseProfile", { path: run }) },
    { label: "Compare with it", act: () => execute("chooseBaseline", { path: run }) },
    { label: "Name it…", act: name },
    { label: "Forget it", act: () => execute("forgetRun", { run }) },
  ];
  const action = await vscode.window.showQuickPick(actions, {
    title: label,
    placeHolder: description,
  });
  await action?.act();
}
