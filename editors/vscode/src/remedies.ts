// What picking a problem or a piece of advice does. Most lead to a setting.

import { existsSync, realpathSync } from "node:fs";
import * as vscode from "vscode";
import { literal } from "./editor";
import type { Diagnostic, Status } from "./protocol";

const MAX_CANDIDATES = 50;

const asGlob = (path: string): string => path.replace(/[*?[\]{}]/g, "[$&]");

async function folderAt(root: string | null): Promise<vscode.WorkspaceFolder | undefined> {
  const folders = vscode.workspace.workspaceFolders ?? [];
  const isRoot = ({ uri }: vscode.WorkspaceFolder): boolean =>
    existsSync(uri.fsPath) && realpathSync.native(uri.fsPath) === root;
  return folders.find(isRoot) ?? (await vscode.window.showWorkspaceFolderPick());
}

/** The general `revision` would also apply to the next recording, so this is for one profile. */
async function setRevision(root: string | null, profile: string): Promise<void> {
  const folder = await folderAt(root);
  if (!folder) return;
  const prompt = literal(`The commit at which ${profile} was recorded`);
  const revision = await vscode.window.showInputBox({ prompt });
  if (!revision) return;
  // The name ends in the number of its other files, and the key is a glob.
  const glob = asGlob(profile.replace(/ \+\d+$/, "").replaceAll("\\", "/"));
  const settings = vscode.workspace.getConfiguration("profhint", folder);
  const known = settings.inspect<Record<string, object>>("perProfile");
  const entries = known?.workspaceFolderValue ?? {};
  const changed = { ...entries, [glob]: { ...entries[glob], revision } };
  await settings.update("perProfile", changed, vscode.ConfigurationTarget.WorkspaceFolder);
}

/** Asks which workspace file a recorded one is, and maps the folders in which their paths differ. */
async function setPathMap(root: string | null, recorded: string): Promise<void> {
  const folder = await folderAt(root);
  if (!folder) return;
  const from = recorded.split(/[\\/]/);
  const name = from.at(-1) ?? "";
  const pattern = new vscode.RelativePattern(folder, `**/${asGlob(name)}`);
  const files = await vscode.workspace.findFiles(pattern, null, MAX_CANDIDATES);
  if (files.length === 0)
    throw new Error(`this folder has no file called ${name}; open the folder that has it`);
  const choices = files.map((file) => {
    const path = vscode.workspace.asRelativePath(file, false);
    return { label: literal(path), path };
  });
  const title = literal(`Which file is ${recorded}?`);
  const to = (await vscode.window.showQuickPick(choices, { title }))?.path.split("/");
  if (!to) return;
  // A key is never empty, or it would stand for every path.
  while (from.slice(0, -1).some(Boolean) && from.at(-1) === to.at(-1)) {
    from.pop();
    to.pop();
  }
  const settings = vscode.workspace.getConfiguration("profhint", folder);
  const known = settings.inspect<object>("pathMap")?.workspaceFolderValue;
  const changed = { ...known, [from.join("/")]: to.join("/") || "." };
  await settings.update("pathMap", changed, vscode.ConfigurationTarget.WorkspaceFolder);
}

export async function applyRemedy(status: Status, diagnostic: Diagnostic): Promise<unknown> {
  const { message, remedy, location } = diagnostic;
  const text = remedy ? `${message}; ${remedy}` : message;
  const setting = /`(pathMap|revision|binaries|profiles|baseline|metric)`/.exec(text)?.[1];
  if (setting === "revision" && status.profile) return setRevision(status.folder, status.profile);
  if (setting === "pathMap" && location) return setPathMap(status.folder, location.file);
  if (!setting) return vscode.window.showInformationMessage(literal(text));
  const query = `profhint.${setting}`;
  return vscode.commands.executeCommand("workbench.action.openWorkspaceSettings", { query });
}
