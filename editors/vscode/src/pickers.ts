// Shows the server's lists, and acts on the item that is picked.

import * as vscode from "vscode";
import { cursor, literal, open } from "./editor";
import type { Cursor, Item } from "./protocol";
import type { Server } from "./server";

const BROWSE = "$(folder-opened) Another file…";

type Choice = vscode.QuickPickItem & { item?: Item };

export function asChoice(item: Item): Choice & { description: string } {
  const label = (item.current ? "$(check) " : "") + literal(item.label);
  return { label, description: literal(item.description), item };
}

/** It opens on the current choice. */
export function choose<Kind extends Choice>(
  choices: Kind[],
  title: string,
): Promise<Kind | undefined> {
  const picker = vscode.window.createQuickPick<Kind>();
  Object.assign(picker, { title, items: choices, matchOnDescription: true });
  const current = choices.filter(({ item }) => item?.current);
  if (current.length > 0) picker.activeItems = current;
  return new Promise<Kind | undefined>((resolve) => {
    picker.onDidAccept(() => resolve(picker.selectedItems[0]));
    picker.onDidHide(() => resolve(undefined));
    picker.show();
  }).finally(() => picker.dispose());
}

export async function pick(
  server: Server,
  name: string,
  title: string,
  at: Cursor = cursor(),
): Promise<void> {
  const items = await server.request<Item[]>("profhint/list", { name, ...at });
  const choices: Choice[] = items.map(asChoice);
  if (name === "chooseProfile" || name === "chooseBaseline")
    choices.push({ label: BROWSE, alwaysShow: true });
  if (choices.length === 0) {
    void vscode.window.showInformationMessage(`profhint: ${title}: none.`);
    return;
  }
  const choice = await choose(choices, title);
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
  } else if (!choice.item.label.startsWith("…")) {
    throw new Error("That code is not in the workspace.");
  }
}

export async function load(server: Server, name: string, files: vscode.Uri[]): Promise<void> {
  const paths = files.map((file) => file.fsPath);
  // A file of a workspace folder is that folder's profile, whichever file is being edited.
  const own = files.find((file) => vscode.workspace.getWorkspaceFolder(file));
  await server.execute(`profhint.${name}`, {
    uri: own?.toString() ?? cursor().uri,
    path: paths.length === 1 ? paths[0] : paths,
  });
}

async function exportTo(server: Server, argument: Record<string, unknown>): Promise<void> {
  const { workspace, Uri } = vscode;
  const own =
    typeof argument.uri === "string" && workspace.getWorkspaceFolder(Uri.parse(argument.uri));
  const folder = (own || workspace.workspaceFolders?.[0])?.uri;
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
  const cost = await server.request<{ text: string } | null>("profhint/selection", {
    uri: editor.document.uri.toString(),
    ranges: editor.selections.map(({ start, end }) => ({ start, end })),
  });
  void vscode.window.showInformationMessage(
    literal(cost?.text ?? "The profile has no cost in this file."),
  );
}
