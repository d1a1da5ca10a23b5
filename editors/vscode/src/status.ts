// The status bar item, and the context keys that follow the status.

import * as vscode from "vscode";
import { cursor, literal } from "./editor";
import type { Status } from "./protocol";
import type { Server } from "./server";

const AGE_REFRESH_MS = 30_000;

export function showStatus(server: Server): vscode.Disposable {
  const item = vscode.window.createStatusBarItem("profhint", vscode.StatusBarAlignment.Left);
  item.name = "profhint";
  const update = async (): Promise<void> => {
    const status = await server.query<Status>("profhint/status", cursor());
    const isRecording = !server.failure && Boolean(status?.recording);
    const hasProblem = !isRecording && Boolean(server.failure ?? status?.problems.length);
    const hasAdvice = status?.diagnostics.some(({ severity }) => severity === "advice");
    const calm = hasAdvice ? "lightbulb" : "flame";
    const icon = isRecording ? "debug-stop" : hasProblem ? "warning" : calm;
    const details = [...(isRecording ? ["Click to stop."] : []), ...(status?.details ?? [])];
    item.text = `$(${icon}) ${literal(server.failure ? "profhint stopped" : (status?.text ?? ""))}`;
    item.tooltip = literal(server.failure ?? details.join("\n"));
    item.command = isRecording ? "profhint.stopRecording" : "profhint.status";
    item.backgroundColor = hasProblem
      ? new vscode.ThemeColor("statusBarItem.warningBackground")
      : undefined;
    if (hasProblem || isRecording || status?.state === "ready") item.show();
    else item.hide();
    const keys = {
      isRecording,
      hasProfile: status?.state === "ready",
      hasFilters: status?.filters.length,
      hasBaseline: status?.baseline,
      hasNewer: status?.newer,
      canRecordAgain: status?.canRecordAgain,
    };
    for (const [key, value] of Object.entries(keys))
      await vscode.commands.executeCommand("setContext", `profhint.${key}`, Boolean(value));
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
