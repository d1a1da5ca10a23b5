// The status bar item, and the menu of remedies behind it.

import { existsSync, realpathSync } from "node:fs";
import * as vscode from "vscode";
import { cursor, literal } from "./editor";
import type { Status } from "./protocol";
import type { Server } from "./server";

const AGE_REFRESH_MS = 30_000;
const MENU = {
  recordAgain: "Record again",
  record: "Record a command…",
  recordProcess: "Record a running process…",
  recordUnderLoad: "Record a service under load…",
  hottestLines: "Hottest lines",
  flameGraph: "Flame graph",
  runs: "Runs",
  chooseProfile: "Choose profile",
  chooseMetric: "Choose metric",
  chooseBaseline: "Choose baseline",
  chooseThread: "Choose thread",
  chooseTime: "Choose time range",
  clearFilters: "Clear filters",
  toggle: "Show or hide costs",
  explain: "Explain this line: why is there no hint?",
  showLog: "Show log",
};

export function showStatus(server: Server): vscode.Disposable {
  const item = vscode.window.createStatusBarItem("profhint", vscode.StatusBarAlignment.Left);
  item.name = "profhint";
  const update = async (): Promise<void> => {
    const status = await server.query<Status>("profhint/status", cursor());
    const isRecording = !server.failure && Boolean(status?.recording);
    const hasProblem = !isRecording && Boolean(server.failure ?? status?.problems.length);
    const icon = isRecording ? "debug-stop" : hasProblem ? "warning" : "flame";
    const details = [...(isRecording ? ["Click to stop."] : []), ...(status?.details ?? [])];
    item.text = `$(${icon}) ${literal(server.failure ? "profhint stopped" : (status?.text ?? ""))}`;
    item.tooltip = literal(server.failure ?? details.join("\n"));
    item.command = isRecording ? "profhint.stopRecording" : "profhint.status";
    item.backgroundColor = hasProblem
      ? new vscode.ThemeColor("statusBarItem.warningBackground")
      : undefined;
    if (hasProblem || isRecording || status?.state === "ready") item.show();
    else item.hide();
    await vscode.commands.executeCommand("setContext", "profhint.isRecording", isRecording);
    await vscode.commands.executeCommand(
      "setContext",
      "profhint.hasProfile",
      status?.state === "ready",
    );
    await vscode.commands.executeCommand(
      "setContext",
      "profhint.hasFilters",
      Boolean(status?.filters.length),
    );
  };
  const timer = setInterval(update, AGE_REFRESH_MS);
  return vscode.Disposable.from(
    item,
    server.onDidChange(update),
    vscode.window.onDidChangeActiveTextEditor(update),
    {
      dispose: () => clearInterval(timer),
    },
  );
}

/** The general `revision` would also apply to the next recording, so this is for one profile. */
async function setRevision(root: string | null, profile: string): Promise<void> {
  const folders = vscode.workspace.workspaceFolders ?? [];
  const isRoot = ({ uri }: vscode.WorkspaceFolder): boolean =>
    existsSync(uri.fsPath) && realpathSync.native(uri.fsPath) === root;
  const folder = folders.find(isRoot) ?? (await vscode.window.showWorkspaceFolderPick());
  if (!folder) return;
  const prompt = literal(`The commit at which ${profile} was recorded`);
  const revision = await vscode.window.showInputBox({ prompt });
  if (!revision) return;
  // The name ends in the number of its other files, and the key is a glob.
  const glob = profile
    .replace(/ \+\d+$/, "")
    .replaceAll("\\", "/")
    .replace(/[*?[\]{}]/g, "[$&]");
  const settings = vscode.workspace.getConfiguration("profhint", folder);
  const known = settings.inspect<Record<string, object>>("perProfile");
  const entries = known?.workspaceFolderValue ?? {};
  const changed = { ...entries, [glob]: { ...entries[glob], revision } };
  await settings.update("perProfile", changed, vscode.ConfigurationTarget.WorkspaceFolder);
}

export async function showMenu(server: Server): Promise<void> {
  if (server.failure) return server.showFailure();
  const status = await server.request<Status>("profhint/status", cursor());
  const remedy = (text: string): vscode.QuickPickItem & { run: () => unknown } => {
    const setting = /`(pathMap|revision|binaries|profiles|baseline|metric)`/.exec(text)?.[1];
    const [label = "", ...rest] = literal(text).split("; ");
    const openSetting = (): unknown =>
      setting === "revision" && status.profile
        ? setRevision(status.folder, status.profile)
        : vscode.commands.executeCommand("workbench.action.openWorkspaceSettings", {
            query: `profhint.${setting}`,
          });
    return {
      label: `$(lightbulb) ${label}`,
      detail: rest.join("; "),
      run: setting ? openSetting : () => vscode.window.showInformationMessage(literal(text)),
    };
  };
  const actions = Object.entries(MENU).map(([name, label]) => ({
    label,
    run: () => vscode.commands.executeCommand(`profhint.${name}`),
  }));
  const options = {
    title: literal(status.details[0] ?? ""),
    placeHolder: status.state === "ready" ? status.details[1] : undefined,
  };
  const choice = await vscode.window.showQuickPick(
    [...[...status.problems, ...status.advice].map(remedy), ...actions],
    options,
  );
  await choice?.run();
}
