// Runs `profhint record` or `compare` in a terminal, for a typed command or for a test or a main.

import * as vscode from "vscode";
import { offerBuild } from "./build";
import { cursor } from "./editor";
import { pickProcess } from "./processes";
import type { Cursor, Runnable } from "./protocol";
import { chosenPython } from "./python";
import type { Server } from "./server";

const LAST_TYPED = "lastTypedCommand";
const LAST_COMPARED = "lastComparedCommand";
const LAST_BASE = "lastBase";
const LAST_SERVICE = "lastService";
const LAST_LOAD = "lastLoad";
const LAST_ADDRESS = "lastAddress";
const LOADS = "ab -n 2000 http://localhost:8000/, python3 load.py";
const TASKS = { record: "Record", compare: "Compare" };

interface Found {
  folder: vscode.WorkspaceFolder;
  command: string[];
  cwd: string;
}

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
    return (all ?? []).flatMap(({ line, command, changed }) => {
      const lens = (title: string, verb: string, name: string): vscode.CodeLens =>
        new vscode.CodeLens(new vscode.Range(line, 0, line, 0), {
          title,
          tooltip: `profhint ${verb} -- ${command.join(" ")}`,
          command: `profhint.${name}`,
          arguments: [{ uri, position: { line, character: 0 } }],
        });
      const profile = lens("$(record)\u00a0Profile", "record", "recordThis");
      return changed
        ? [profile, lens("Compare with HEAD", "compare HEAD", "compareWithHead")]
        : [profile];
    });
  }

  async recordTyped(): Promise<void> {
    const folder = await chooseFolder();
    const typed =
      folder &&
      (await this.ask(LAST_TYPED, {
        title: `Record a command in ${folder.name}`,
        prompt:
          "It may start with --memory, --for 10s, --repeat N, --with PROFILER or --name NAME.",
        placeHolder: "./app input.txt, cargo run --release, python3 app.py, npm start",
      }));
    if (folder && typed) await this.run("record", folder, ["--", typed]);
  }

  async recordProcess(): Promise<void> {
    const folder = await chooseFolder();
    const picked = folder && (await pickProcess(this.server.program(), folder.uri.fsPath));
    if (!folder || !picked) return;
    const isAddress = picked === "address";
    const target = isAddress
      ? await this.ask(LAST_ADDRESS, {
          title: "Record from an address",
          placeHolder: "localhost:6060, https://host/debug/pprof",
        })
      : String(picked);
    const load =
      target &&
      (await this.ask(LAST_LOAD, {
        title: "The command that sends it requests",
        prompt: `Leave it empty to record ${isAddress ? "for 30 seconds" : "until you stop it"}.`,
        placeHolder: LOADS,
      }));
    if (!target || load === undefined) return;
    const words = [`${isAddress ? "--url" : "--pid"}=${target}`];
    await this.run("record", folder, load ? [...words, `--load=${load}`] : words);
  }

  /** Starts a service, and ends it when its load is through. A comparison is with HEAD. */
  async underLoad(verb: keyof typeof TASKS): Promise<void> {
    const folder = await chooseFolder();
    const service =
      folder &&
      (await this.ask(LAST_SERVICE, {
        title: "The command that starts the service",
        placeHolder: "python3 app.py, npm start, go run ., cargo run --release",
      }));
    const load =
      service &&
      (await this.ask(LAST_LOAD, {
        title: "The command that sends it requests",
        prompt: "It starts once the service listens. A fixed number of requests lets runs compare.",
        placeHolder: LOADS,
      }));
    const base = verb === "compare" ? ["HEAD"] : [];
    if (folder && service && load)
      await this.run(verb, folder, [...base, `--load=${load}`, "--", service]);
  }

  async recordAgain(): Promise<void> {
    const folder = await chooseFolder();
    if (folder && (await offerBuild(this.server, folder)))
      await this.run("record", folder, ["--again"]);
  }

  async recordThis(given?: Cursor): Promise<void> {
    const found = await this.runnableAt(given);
    if (!found)
      throw new Error("the cursor is in no main, test or benchmark; use Profhint: Record");
    // It is offered when a command is next asked for, if it would mean the same there.
    const isPlain = found.command.every((word) => /^[\w./:=-]+$/.test(word));
    if (isPlain && found.cwd === found.folder.uri.fsPath)
      await this.state.update(LAST_TYPED, found.command.join(" "));
    await this.run("record", found.folder, ["--", ...found.command], found.cwd);
  }

  /** Of the main, test or benchmark at a place or at the cursor, or else of a typed command. */
  async compare(base: string, given?: Cursor): Promise<void> {
    const found = await this.runnableAt(given);
    if (found) return this.run("compare", found.folder, [base, "--", ...found.command], found.cwd);
    const folder = await chooseFolder();
    const typed =
      folder &&
      (await this.ask(LAST_COMPARED, {
        title: `Compare a command with ${base}`,
        prompt: "To build each side first, start with --build COMMAND --",
        placeHolder: "python3 app.py, cargo run --release, --build make -- ./app input.txt",
        value: this.state.get<string>(LAST_COMPARED) ?? this.state.get<string>(LAST_TYPED),
      }));
    if (folder && typed) await this.run("compare", folder, [base, "--", typed]);
  }

  async compareWithTyped(): Promise<void> {
    const base = await this.ask(LAST_BASE, {
      title: "Compare with a branch, tag or commit",
      placeHolder: "main, v1.2, HEAD~3",
      validateInput: (text) => (text.trim().startsWith("-") ? "That is no revision." : undefined),
    });
    if (base) await this.compare(base);
  }

  /** The answer is offered again the next time. It is undefined if the user backs out. */
  private async ask(key: string, options: vscode.InputBoxOptions): Promise<string | undefined> {
    const value = this.state.get<string>(key);
    const typed = await vscode.window.showInputBox({ value, ignoreFocusOut: true, ...options });
    if (typed?.trim()) await this.state.update(key, typed);
    return typed?.trim();
  }

  private async runnableAt(given?: Cursor): Promise<Found | undefined> {
    const at = given?.uri ? given : cursor();
    const [runnable] = at.uri
      ? await this.server.request<Runnable[]>("profhint/runnables", at)
      : [];
    const folder = at.uri && vscode.workspace.getWorkspaceFolder(vscode.Uri.parse(at.uri));
    return runnable && folder
      ? { folder, command: runnable.command, cwd: runnable.folder }
      : undefined;
  }

  private async run(
    verb: keyof typeof TASKS,
    folder: vscode.WorkspaceFolder,
    words: string[],
    cwd?: string,
  ): Promise<void> {
    if (!vscode.workspace.isTrusted) throw new Error("trust this workspace to run its code");
    const root = folder.uri.fsPath;
    const options = { cwd: cwd ?? root };
    const python = await chosenPython(folder);
    const all = [verb, "--root", root, ...(python ? ["--python", python] : []), ...words];
    // VS Code would put settings, and the results of commands, in place of these.
    if ([...all, options.cwd].some((word) => word.includes("${")))
      throw new Error("a command with ${ in it must be typed in a terminal");
    const execution = new vscode.ProcessExecution(this.server.program(), all, options);
    const task = new vscode.Task({ type: "process" }, folder, TASKS[verb], "profhint", execution);
    task.presentationOptions = { clear: true, echo: false, showReuseMessage: false };
    await vscode.tasks.executeTask(task);
  }

  dispose(): void {
    this.subscriptions.dispose();
  }
}
