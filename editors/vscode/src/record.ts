// Runs `profhint record` in a terminal, from a typed command or from the lens on a test or a main.

import * as vscode from "vscode";
import { offerBuild } from "./build";
import { cursor } from "./editor";
import type { Cursor, Runnable } from "./protocol";
import { chosenPython } from "./python";
import type { Server } from "./server";

const LAST_TYPED = "lastTypedCommand";

async function chooseFolder(): Promise<vscode.WorkspaceFolder | undefined> {
  const folders = vscode.workspace.workspaceFolders ?? [];
  if (folders.length === 0) throw new Error("no folder is open; open the project's folder first");
  const file = vscode.window.activeTextEditor?.document.uri;
  return (
    (file && vscode.workspace.getWorkspaceFolder(file)) ??
    (folders.length === 1 ? folders[0] : vscode.window.showWorkspaceFolderPick())
  );
}

export class Recorder implements vscode.CodeLensProvider, vscode.Disposable {
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChangeCodeLenses = this.changed.event;
  private readonly subscriptions: vscode.Disposable;

  constructor(
    private readonly server: Server,
    private readonly state: vscode.Memento,
  ) {
    const refresh = (): void => this.changed.fire();
    this.subscriptions = vscode.Disposable.from(
      this.changed,
      vscode.languages.registerCodeLensProvider({ scheme: "file" }, this),
      server.onDidChange(refresh),
      vscode.workspace.onDidGrantWorkspaceTrust(refresh),
      vscode.workspace.onDidChangeConfiguration(refresh),
    );
  }

  async provideCodeLenses(document: vscode.TextDocument): Promise<vscode.CodeLens[]> {
    const isWanted = vscode.workspace
      .getConfiguration("profhint", document)
      .get<boolean>("recordLens");
    if (!isWanted || !vscode.workspace.isTrusted) return [];
    const uri = document.uri.toString();
    const all = await this.server.query<Runnable[]>("profhint/runnables", { uri });
    // The lens carries a place and no command, so nothing that can call it can name a program.
    return (all ?? []).map(
      ({ line, command }) =>
        new vscode.CodeLens(new vscode.Range(line, 0, line, 0), {
          title: "$(record)\u00a0Profile",
          tooltip: `profhint record -- ${command.join(" ")}`,
          command: "profhint.recordThis",
          arguments: [{ uri, position: { line, character: 0 } }],
        }),
    );
  }

  async recordTyped(): Promise<void> {
    const folder = await chooseFolder();
    const typed =
      folder &&
      (await vscode.window.showInputBox({
        title: `Record a command in ${folder.name}`,
        prompt: "It may start with --memory, --repeat N, --with PROFILER or --name NAME.",
        placeHolder: "./app input.txt, cargo run --release, python3 app.py, npm start",
        value: this.state.get<string>(LAST_TYPED),
        ignoreFocusOut: true,
      }));
    if (!folder || !typed?.trim()) return;
    await this.state.update(LAST_TYPED, typed);
    await this.run(folder, ["--", typed.trim()]);
  }

  async recordAgain(): Promise<void> {
    const folder = await chooseFolder();
    if (folder && (await offerBuild(this.server, folder))) await this.run(folder, ["--again"]);
  }

  async recordThis(given?: Cursor): Promise<void> {
    const at = given?.uri ? given : cursor();
    const [runnable] = at.uri
      ? await this.server.request<Runnable[]>("profhint/runnables", at)
      : [];
    const folder = at.uri && vscode.workspace.getWorkspaceFolder(vscode.Uri.parse(at.uri));
    if (!runnable || !folder)
      throw new Error("the cursor is in no main, test or benchmark; use Profhint: Record");
    await this.run(folder, ["--", ...runnable.command], runnable.folder);
  }

  private async run(folder: vscode.WorkspaceFolder, words: string[], cwd?: string): Promise<void> {
    if (!vscode.workspace.isTrusted) throw new Error("trust this workspace to run its code");
    const root = folder.uri.fsPath;
    const options = { cwd: cwd ?? root };
    const python = await chosenPython(folder);
    const all = ["record", "--root", root, ...(python ? ["--python", python] : []), ...words];
    // VS Code would put settings, and the results of commands, in place of these.
    if ([...all, options.cwd].some((word) => word.includes("${")))
      throw new Error("a command with ${ in it must be typed in a terminal");
    const execution = new vscode.ProcessExecution(this.server.program(), all, options);
    const task = new vscode.Task({ type: "process" }, folder, "Record", "profhint", execution);
    task.presentationOptions = { clear: true, echo: false, showReuseMessage: false };
    await vscode.tasks.executeTask(task);
  }

  dispose(): void {
    this.subscriptions.dispose();
  }
}
