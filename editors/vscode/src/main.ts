import * as vscode from "vscode";
import { Assembly } from "./assembly";
import { cursor, showError } from "./editor";
import { chooseTime, narrow, narrowByPattern } from "./filters";
import { ExplanationPage } from "./explain";
import { keepFlameGraph, showFlameGraph } from "./flameGraph";
import { goToHotLine, showHeat } from "./heat";
import { load, pick, showSelectionCost } from "./pickers";
import type { Cursor } from "./protocol";
import { Recorder } from "./record";
import { pickRun, runActions, showRuns } from "./runs";
import { Server } from "./server";
import { SideBar } from "./sideBar";
import { showStatus } from "./status";
import { showMenu } from "./statusMenu";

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

const WELCOME_PAGE_MS = 500;

let server: Server | undefined;

/** The first time that VS Code opens its welcome page, it shows its own walkthrough instead. */
async function openWalkthrough(id: string): Promise<void> {
  await vscode.commands.executeCommand("workbench.action.openWalkthrough", id);
  await new Promise((done) => setTimeout(done, WELCOME_PAGE_MS));
  await vscode.commands.executeCommand("workbench.action.openWalkthrough", id);
}

function commands(server: Server, context: vscode.ExtensionContext): Record<string, Handler> {
  const page = new ExplanationPage(server);
  const recorder = new Recorder(server, context.workspaceState);
  const [sideBar, assembly] = [new SideBar(server, context.extensionUri), new Assembly(server)];
  context.subscriptions.push(page, recorder, sideBar, assembly);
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
    recordProcess: () => recorder.recordProcess(),
    recordUnderLoad: () => recorder.underLoad("record"),
    stopRecording: () => server.execute("profhint.stopRecording", cursor()),
    compareUnderLoad: () => recorder.underLoad("compare"),
    compareWithHead: (given?: Cursor) => recorder.compare("HEAD", given),
    compareWith: () => recorder.compareWithTyped(),
    toggle: () => server.execute("profhint.toggle", cursor()),
    reload: () => server.execute("profhint.reload", cursor()),
    status: () => showMenu(server),
    explain: (given?: Cursor) => page.show(given),
    showNewest: () => server.execute("profhint.chooseProfile", { ...cursor(), path: null }),
    stopComparing: () => server.execute("profhint.chooseBaseline", { ...cursor(), path: null }),
    walkthrough: () => openWalkthrough(`${context.extension.id}#start`),
    runs: () => pickRun(server),
    showLog: () => server.showLog(),
    nextHotLine: () => goToHotLine(server, 1),
    previousHotLine: () => goToHotLine(server, -1),
    selectionCost: () => showSelectionCost(server),
    flameGraph: () => showFlameGraph(server, context.extensionUri),
    callTree: () => sideBar.show("tree"),
    table: () => sideBar.show("table"),
    flipCallTree: () => sideBar.toggle("callers"),
    foldCallTree: () => sideBar.toggle("libraries"),
    instructions: () => assembly.show(),
    focus: (given?: object) => narrow(server, "focus", given),
    ignore: (given?: object) => narrow(server, "ignore", given),
    hide: (given?: object) => narrow(server, "hide", given),
    filterByPattern: () => narrowByPattern(server),
    chooseTime: (given?: { range?: string | null }) => chooseTime(server, given),
    clearFilters: () => server.execute("profhint.clearFilters", { ...cursor(), filter: null }),
    removeFilter: () => pick(server, "clearFilters", "Remove a filter"),
    ...runActions(server),
    loadProfile: (file: vscode.Uri, all?: vscode.Uri[]) =>
      load(server, "chooseProfile", all?.length ? all : [file]),
    loadBaseline: (file: vscode.Uri) => load(server, "chooseBaseline", [file]),
    restart: () => server.restart(),
  };
}

function register(name: string, handler: Handler): vscode.Disposable {
  return vscode.commands.registerCommand(`profhint.${name}`, async (...values: never[]) => {
    try {
      return await handler(...values);
    } catch (error) {
      if (server?.failure) void server.showFailure();
      else showError(error);
    }
  });
}

/** Each folder has its own profile, and the views show that of the file which is being edited. */
function followFolder(server: Server): vscode.Disposable {
  const folder = (): string | undefined => {
    const { uri } = cursor();
    return uri && vscode.workspace.getWorkspaceFolder(vscode.Uri.parse(uri))?.uri.toString();
  };
  let last = folder();
  return vscode.window.onDidChangeActiveTextEditor(() => {
    const [before, count] = [last, vscode.workspace.workspaceFolders?.length ?? 0];
    last = folder();
    if (last !== before && count > 1) server.announceChange();
  });
}

export async function activate(context: vscode.ExtensionContext): Promise<void> {
  server = new Server(context);
  context.subscriptions.push(
    followFolder(server),
    showRuns(server),
    showHeat(server),
    keepFlameGraph(server, context.extensionUri),
    showStatus(server),
    ...Object.entries(commands(server, context)).map(([name, handler]) => register(name, handler)),
    vscode.workspace.onDidChangeWorkspaceFolders(() => server?.sendSettings()),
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
