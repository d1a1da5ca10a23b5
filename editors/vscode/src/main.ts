import * as vscode from "vscode";
import { CallTree } from "./callTree";
import { cursor, literal, open } from "./editor";
import { ExplanationPage } from "./explain";
import { showFlameGraph } from "./flameGraph";
import { goToHotLine, showHeat } from "./heat";
import { load, pick, showSelectionCost } from "./pickers";
import type { Cursor, Location } from "./protocol";
import { Recorder } from "./record";
import { pickRun } from "./runs";
import { Server } from "./server";
import { showMenu, showStatus } from "./status";

type Handler = (...values: never[]) => unknown;

const PICKERS = {
  hottestLines: "Hottest lines, by own cost",
  hottestFunctions: "Hottest functions, by own cost",
  callers: "Callers",
  callees: "Callees",
  gains: "Largest gains",
  losses: "Largest losses",
  chooseProfile: "Profile",
  chooseMetric: "Metric",
  chooseBaseline: "Baseline",
  chooseThread: "Thread",
  export: "Export as",
};

let server: Server | undefined;

function commands(
  server: Server,
  tree: CallTree,
  context: vscode.ExtensionContext,
): Record<string, Handler> {
  const page = new ExplanationPage(server);
  const recorder = new Recorder(server, context.workspaceState);
  context.subscriptions.push(page, recorder);
  // A key binding or another extension may give the value that a picker would ask for.
  const picker = (name: string, title: string) => (given?: Cursor) =>
    given &&
    ["to", "path", "metric", "value"].some((key) => key in given) &&
    !(given instanceof vscode.Uri)
      ? server.execute(`profhint.${name}`, given)
      : pick(server, name, title, given?.uri ? given : undefined);
  return {
    ...Object.fromEntries(
      Object.entries(PICKERS).map(([name, title]) => [name, picker(name, title)]),
    ),
    // A lens gives its place as `URI#L12`.
    calls: (link?: unknown) => {
      const [, uri, line] = /^(.*)#L(\d+)$/.exec(String(link)) ?? [];
      return pick(
        server,
        "calls",
        "Callers (←) and callees (→)",
        uri ? { uri, position: { line: Number(line) - 1, character: 0 } } : undefined,
      );
    },
    record: () => recorder.recordTyped(),
    recordAgain: () => recorder.recordAgain(),
    recordThis: (given?: Cursor) => recorder.recordThis(given),
    toggle: () => server.execute("profhint.toggle", cursor()),
    reload: () => server.execute("profhint.reload", cursor()),
    status: () => showMenu(server),
    explain: (given?: Cursor) => page.show(given),
    runs: () => pickRun(server),
    showLog: () => server.showLog(),
    nextHotLine: () => goToHotLine(server, 1),
    previousHotLine: () => goToHotLine(server, -1),
    selectionCost: () => showSelectionCost(server),
    flameGraph: () => showFlameGraph(server, context),
    callTree: () => vscode.commands.executeCommand("profhint.tree.focus"),
    flipCallTree: () => tree.flip(),
    loadProfile: (file: vscode.Uri, all?: vscode.Uri[]) =>
      load(server, "chooseProfile", all?.length ? all : [file]),
    loadBaseline: (file: vscode.Uri) => load(server, "chooseBaseline", [file]),
    open: (location: Location) => open(location),
    restart: () => server.restart(),
  };
}

function register(name: string, handler: Handler): vscode.Disposable {
  return vscode.commands.registerCommand(`profhint.${name}`, async (...values: never[]) => {
    try {
      return await handler(...values);
    } catch (error) {
      if (server?.failure) void server.showFailure();
      else
        void vscode.window.showErrorMessage(
          literal(`profhint: ${error instanceof Error ? error.message : error}`),
        );
    }
  });
}

export async function activate(context: vscode.ExtensionContext): Promise<void> {
  server = new Server(context);
  const tree = new CallTree(server);
  context.subscriptions.push(
    tree,
    showHeat(server),
    showStatus(server),
    ...Object.entries(commands(server, tree, context)).map(([name, handler]) =>
      register(name, handler),
    ),
    vscode.workspace.onDidChangeConfiguration((change) => {
      if (change.affectsConfiguration("profhint.serverPath")) void server?.restart();
      else if (change.affectsConfiguration("profhint")) void server?.sendSettings();
    }),
  );
  await server.restart();
}

export async function deactivate(): Promise<void> {
  await server?.dispose();
}
