// Finds, starts and talks to the language server.

import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { promisify } from "node:util";
import * as vscode from "vscode";
import { CloseAction, ErrorAction, LanguageClient, State } from "vscode-languageclient/node";

/** The server takes every other setting of the manifest. */
const OWN_SETTINGS = ["heat", "recordLens", "serverPath"];
const MAX_RESTARTS = 3;

interface Manifest {
  contributes: { configuration: { properties: Record<string, unknown> } };
}

/** Only what the user has set, since a default would override profhint.toml. */
function settings(context: vscode.ExtensionContext): Record<string, unknown> {
  const declared = Object.keys(
    (context.extension.packageJSON as Manifest).contributes.configuration.properties,
  );
  const keys = declared
    .map((key) => key.replace("profhint.", ""))
    .filter((key) => !OWN_SETTINGS.includes(key));
  const inScope = (folder?: vscode.WorkspaceFolder): Record<string, unknown> => {
    const configuration = vscode.workspace.getConfiguration("profhint", folder);
    const isSet = (key: string): boolean => {
      const set = configuration.inspect(key);
      return (
        (folder ? set?.workspaceFolderValue : (set?.workspaceValue ?? set?.globalValue)) !==
        undefined
      );
    };
    return Object.fromEntries(keys.filter(isSet).map((key) => [key, configuration.get(key)]));
  };
  const folders = (vscode.workspace.workspaceFolders ?? []).map((folder) => [
    folder.uri.toString(),
    inScope(folder),
  ]);
  return { ...inScope(), folders: Object.fromEntries(folders) };
}

/** The client kills a server that takes longer, and it may be storing a run. */
const STOP_TIMEOUT_MS = 30_000;

class Client extends LanguageClient {
  /** The extension registers the server's commands itself, so that they explain a stopped server. */
  override registerFeature(feature: Parameters<LanguageClient["registerFeature"]>[0]): void {
    if (
      !("registrationType" in feature) ||
      feature.registrationType.method !== "workspace/executeCommand"
    ) {
      super.registerFeature(feature);
    }
  }

  protected override fillInitializeParams(
    params: Parameters<LanguageClient["fillInitializeParams"]>[0],
  ): void {
    super.fillInitializeParams(params);
    params.capabilities.experimental = { profhint: true };
  }
}

export class Server implements vscode.Disposable {
  private client: Client | undefined;
  private readonly changed = new vscode.EventEmitter<undefined>();
  private readonly log = vscode.window.createOutputChannel("profhint", { log: true });
  /** The profile, or the server's state, has changed. */
  readonly onDidChange = this.changed.event;
  failure: string | undefined;

  constructor(private readonly context: vscode.ExtensionContext) {}

  program(): string {
    // Read from the user's own settings alone: a workspace must not choose a program to run.
    const chosen = vscode.workspace
      .getConfiguration("profhint")
      .inspect<string>("serverPath")?.globalValue;
    const bundled = this.context.asAbsolutePath(
      process.platform === "win32" ? "server/profhint.exe" : "server/profhint",
    );
    return chosen || (existsSync(bundled) ? bundled : "profhint");
  }

  async restart(): Promise<void> {
    await this.dispose();
    this.failure = undefined;
    const command = this.program();
    // Not the workspace, where Windows would look for a bare name first.
    const options = { cwd: this.context.extensionPath };
    try {
      await promisify(execFile)(command, ["--version"], { ...options, timeout: 10_000 });
    } catch {
      return this.fail(
        `The server (${command}) cannot be run. Install the extension built for this platform, or set profhint.serverPath.`,
      );
    }
    let restarts = 0;
    const closed = (): { action: CloseAction; handled: boolean } => {
      if (restarts++ < MAX_RESTARTS) return { action: CloseAction.Restart, handled: true };
      this.fail(
        "The server keeps stopping. Its log may say why. Restart it, and report the log if it stops again.",
      );
      return { action: CloseAction.DoNotRestart, handled: true };
    };
    const client = new Client(
      "profhint",
      { command, args: ["serve"], options },
      {
        documentSelector: [{ scheme: "file" }],
        initializationOptions: () => settings(this.context),
        outputChannel: this.log,
        errorHandler: { error: () => ({ action: ErrorAction.Continue }), closed },
      },
    );
    client.onNotification("profhint/changed", () => this.announceChange());
    client.onDidChangeState(() => this.announceChange());
    this.client = client;
    await client.start().catch(() => this.fail("The server did not start. Its log may say why."));
  }

  /** Makes every view fetch again. */
  announceChange(): void {
    this.changed.fire(undefined);
  }

  private fail(message: string): void {
    this.failure = message;
    this.announceChange();
    void this.showFailure();
  }

  async showFailure(): Promise<void> {
    const choice = await vscode.window.showErrorMessage(
      `profhint: ${this.failure}`,
      "Restart",
      "Show Log",
      "Open Settings",
    );
    if (choice === "Restart") await this.restart();
    if (choice === "Show Log") this.showLog();
    if (choice === "Open Settings")
      await vscode.commands.executeCommand("workbench.action.openSettings", "profhint.serverPath");
  }

  showLog(): void {
    this.log.show();
  }

  get isRunning(): boolean {
    return this.client?.state === State.Running;
  }

  request<T>(method: string, params: object, token?: vscode.CancellationToken): Promise<T> {
    if (this.client && !this.failure)
      return this.client.sendRequest<T>(method, params, ...(token ? [token] : []));
    return Promise.reject(new Error(this.failure ?? "The server is still starting."));
  }

  /** For what is drawn unasked, where a stopped server means nothing to draw. */
  async query<T>(
    method: string,
    params: object,
    token?: vscode.CancellationToken,
  ): Promise<T | undefined> {
    return this.isRunning
      ? this.request<T>(method, params, token).catch(() => undefined)
      : undefined;
  }

  execute<T>(command: string, argument: object): Promise<T> {
    return this.request<T>("workspace/executeCommand", { command, arguments: [argument] });
  }

  async sendSettings(): Promise<void> {
    const params = { settings: { profhint: settings(this.context) } };
    if (this.isRunning)
      await this.client?.sendNotification("workspace/didChangeConfiguration", params);
  }

  async dispose(): Promise<void> {
    const client = this.client;
    this.client = undefined;
    await client?.dispose(STOP_TIMEOUT_MS).catch(() => undefined);
  }
}
