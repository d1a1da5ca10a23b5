// The menu behind the status bar item: remedies first, and then what can be done just now.

import * as vscode from "vscode";
import { cursor, literal } from "./editor";
import type { Diagnostic, Status } from "./protocol";
import { applyRemedy } from "./remedies";
import type { Server } from "./server";

type Choice = vscode.QuickPickItem & { run: () => unknown };

/** The labels of commands, by their names. One that would have nothing to do has no label. */
function actions(status: Status): Record<string, string | false | null> {
  return {
    showNewest: status.newer && `Show the newest: ${status.newer}`,
    recordAgain: status.canRecordAgain && "Record again",
    record: "Record a command…",
    recordProcess: "Record a running process…",
    recordUnderLoad: "Record a service under load…",
    hottestLines: "Hottest lines",
    flameGraph: "Flame graph",
    runs: "Runs",
    chooseProfile: "Choose profile",
    chooseMetric: "Choose metric",
    chooseBaseline: "Choose baseline",
    stopComparing: status.baseline && "Stop comparing",
    chooseThread: "Choose thread",
    chooseTime: "Choose time range",
    clearFilters: status.filters.length > 0 && "Clear filters",
    toggle: "Show or hide costs",
    explain: "Explain this line: why is there no hint?",
    showLog: "Show log",
  };
}

export async function showMenu(server: Server): Promise<void> {
  if (server.failure) return server.showFailure();
  const status = await server.request<Status>("profhint/status", cursor());
  const remedy = (diagnostic: Diagnostic): Choice => {
    const isProblem = ["warning", "error"].includes(diagnostic.severity);
    return {
      label: `$(${isProblem ? "warning" : "lightbulb"}) ${literal(diagnostic.message)}`,
      detail: literal(diagnostic.remedy ?? ""),
      run: () => applyRemedy(status, diagnostic),
    };
  };
  const commands = Object.entries(actions(status)).flatMap(([name, label]): Choice[] => {
    const run = (): unknown => vscode.commands.executeCommand(`profhint.${name}`);
    return label ? [{ label: literal(label), run }] : [];
  });
  const options = {
    title: literal(status.details[0] ?? ""),
    placeHolder: status.state === "ready" ? status.details[1] : undefined,
  };
  const choices = [...status.diagnostics.map(remedy), ...commands];
  await (await vscode.window.showQuickPick(choices, options))?.run();
}
