// Shows the server's lists, and acts on the item that is picked.

import * as vscode from "vscode";
import { cursor, literal, open } from "./editor";
import type { Cursor, Item } from "./protocol";
import type { Server } from "./server";

const BROWSE = "$(folder-opened) Another file…";

export async function pick(
  server: Server,
  name: string,
  title: string,
  at: Cursor = cursor(),
): Promise<void> {
  const items = await server.request<Item[]>("profhint/list", { name, ...at });
  const choices: (vscode.QuickPickItem & { item?: Item })[] = items.map((item) => ({
    label: literal(item.label),
    description: literal(item.description),
    item,
  }));
  if (name === "chooseProfile" || name === "chooseBaseline")
    choices.push({ label: BROWSE, alwaysShow: true });
  if (choices.length === 0) {
    void vscode.window.showInformationMessage(`profhint: ${title}: none.`);
    return;
  }
  const choice = await vscode.window.showQuickPick(choices, { title, matchOnDescription: true });
  if (!choice) return;
  const { location, command } = choice.item ?? {};
  if (!choice.item) {
    const files = await vscode.window.showOpenDialog({
      title,
      canSelectMany: name === "chooseProfile",
    });
    if (files) await load(server, name, files);
  } else if (name === "export" && command) {
    await exportTo(server, { ...at, ...command.arguments[0] });
  } else if (command) {
    await server.execute(command.command, { ...at, ...command.arguments[0] });
  } else if (location) {
    await open(location);
  } else {
    throw new Error("That code is not in the workspace.");
  }
}

export async function load(server: Server, name: string, files: vscode.Uri[]): Promise<void> {
  const paths = files.map((file) => file.fsPath);
  await server.execute(`profhint.${name}`, {
    ...cursor(),
    path: paths.length === 1 ? paths[0] : paths,
  });
}

async function exportTo(server: Server, argument: Record<string, unknown>): Promise<void> {
  const folder = vscode.workspace.workspaceFolders?.[0]?.uri;
  const defaultUri = folder && vscode.Uri.joinPath(folder, `profile.${argument.extension}`);
  const target = await vscode.window.showSaveDialog({
    title: `Export as ${argument.to}`,
    defaultUri,
  });
  if (!target) return;
  const { note } = await server.execute<{ note: string | null }>("profhint.export", {
    ...argument,
    path: target.fsPath,
  });
  const message = `profhint: wrote ${vscode.workspace.asRelativePath(target)}${note ? `; ${note}` : ""}.`;
  void vscode.window.showInformationMessage(literal(message));
}

export async function showSelectionCost(server: Server): Promise<void> {
  const editor = vscode.window.activeTextEditor;
  if (!editor) return;
  const { start, end } = editor.selection;
  const cost = await server.request<{ text: string } | null>("profhint/selection", {
    uri: editor.document.uri.toString(),
    range: { start, end },
  });
  void vscode.window.showInformationMessage(
    literal(cost?.text ?? "The profile has no cost in this file."),
  );
}
