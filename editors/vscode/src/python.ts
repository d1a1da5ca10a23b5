// The Python interpreter that the user has chosen for a folder.

import { homedir } from "node:os";
import { resolve } from "node:path";
import * as vscode from "vscode";

/** The part that we use of the Python extension's API. */
interface PythonApi {
  environments?: {
    getActiveEnvironmentPath(resource: vscode.Uri): object;
    resolveEnvironment(path: object): Promise<{ executable: { uri?: vscode.Uri } } | undefined>;
  };
}

/** The extension is not woken, since a project that has not woken it is hardly one in Python. */
async function fromExtension(folder: vscode.WorkspaceFolder): Promise<string | undefined> {
  const extension = vscode.extensions.getExtension<PythonApi | undefined>("ms-python.python");
  const environments = extension?.isActive ? extension.exports?.environments : undefined;
  const active = environments?.getActiveEnvironmentPath(folder.uri);
  return active && (await environments?.resolveEnvironment(active))?.executable.uri?.fsPath;
}

/** A bare name, such as the default `python`, chooses nothing. */
function fromSettings(folder: vscode.WorkspaceFolder): string | undefined {
  const root = folder.uri.fsPath;
  const path = vscode.workspace
    .getConfiguration("python", folder)
    .get<string>("defaultInterpreterPath")
    ?.replace("${workspaceFolder}", () => root)
    .replace(/^(~|\$\{userHome\})/, homedir);
  return path && /[\\/]/.test(path) && !path.includes("${") ? resolve(root, path) : undefined;
}

export async function chosenPython(folder: vscode.WorkspaceFolder): Promise<string | undefined> {
  return (await fromExtension(folder)) ?? fromSettings(folder);
}
