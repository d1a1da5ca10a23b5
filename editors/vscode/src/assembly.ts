// The instructions of the function at the cursor, in a read-only page beside the source.

import * as vscode from "vscode";
import { cursor } from "./editor";
import { heatDecorations } from "./heat";
import { Latest } from "./latest";
import type { Cursor, Listing } from "./protocol";
import type { Server } from "./server";

const URI = vscode.Uri.from({ scheme: "profhint-asm", path: "/Instructions.profhint-asm" });
const PAUSE_MS = 100;

const rowRange = (row: number): vscode.Range => new vscode.Range(row, 0, row, 0);

export class Assembly
  implements vscode.TextDocumentContentProvider, vscode.DefinitionProvider, vscode.Disposable
{
  private readonly changed = new vscode.EventEmitter<vscode.Uri>();
  readonly onDidChange = this.changed.event;
  private readonly latest = new Latest();
  private readonly levels = heatDecorations();
  private readonly mark = vscode.window.createTextEditorDecorationType({
    isWholeLine: true,
    borderWidth: "0 0 0 3px",
    borderStyle: "solid",
    borderColor: new vscode.ThemeColor("focusBorder"),
    fontWeight: "bold",
    overviewRulerColor: new vscode.ThemeColor("focusBorder"),
    overviewRulerLane: vscode.OverviewRulerLane.Left,
  });
  private readonly subscriptions: vscode.Disposable;
  /** The place in the source, and what is shown for it. */
  private at: Cursor = {};
  private listing: Listing | undefined;
  private text = "";
  private isStale = true;
  private timer: NodeJS.Timeout | undefined;

  constructor(private readonly server: Server) {
    const { workspace, window } = vscode;
    const follow = (isStale: boolean): void => {
      this.isStale ||= isStale;
      clearTimeout(this.timer);
      if (this.editor()) this.timer = setTimeout(() => void this.update(), PAUSE_MS);
    };
    this.subscriptions = vscode.Disposable.from(
      ...this.levels,
      this.mark,
      this.changed,
      workspace.registerTextDocumentContentProvider(URI.scheme, this),
      vscode.languages.registerDefinitionProvider({ scheme: URI.scheme }, this),
      server.onDidChange(() => follow(true)),
      window.onDidChangeVisibleTextEditors(() => follow(false)),
      window.onDidChangeTextEditorSelection(({ textEditor }) => {
        if (textEditor.document.uri.scheme === "file") follow(false);
      }),
      workspace.onDidChangeTextDocument(({ document }) => {
        if (document.uri.scheme === URI.scheme) this.draw();
        else if (document.uri.toString() === this.at.uri) follow(true);
      }),
    );
  }

  private editor(): vscode.TextEditor | undefined {
    return vscode.window.visibleTextEditors.find(
      ({ document }) => document.uri.scheme === URI.scheme,
    );
  }

  provideTextDocumentContent(): string {
    return this.text;
  }

  /** A jump leads to its target, and any other row to its source. */
  provideDefinition(
    _: vscode.TextDocument,
    position: vscode.Position,
  ): vscode.Location | undefined {
    const { target, location } = this.listing?.rows[position.line] ?? {};
    if (typeof target === "number") return new vscode.Location(URI, rowRange(target));
    if (!location) return undefined;
    return new vscode.Location(vscode.Uri.parse(location.uri), rowRange(location.range.start.line));
  }

  async show(): Promise<void> {
    if (!cursor().position) throw new Error("put the cursor in a function first");
    this.isStale = true;
    await this.update();
    const viewColumn = this.editor()?.viewColumn ?? vscode.ViewColumn.Beside;
    await vscode.window.showTextDocument(URI, { viewColumn, preserveFocus: true, preview: false });
    this.draw();
  }

  private async update(): Promise<void> {
    const [before, now] = [this.at, cursor()];
    const at = (this.at = now.position ? now : before);
    const [line, listing] = [at.position?.line ?? -1, this.listing];
    const isSame =
      listing && at.uri === before.uri && line >= listing.first && line <= listing.last;
    if (this.isStale || !isSame) {
      const token = this.latest.next();
      const answer = await this.server
        .request<Listing>("profhint/asm", at, token)
        .catch((error: Error) => error);
      if (token.isCancellationRequested || at !== this.at) return;
      this.isStale = false;
      this.listing = answer instanceof Error ? undefined : answer;
      this.text =
        answer instanceof Error
          ? `No instructions: ${answer.message.replaceAll("; ", ";\n")}.`
          : answer.rows.map(({ text }) => text).join("\n");
      this.changed.fire(URI);
    }
    this.draw();
  }

  private draw(): void {
    const [editor, rows] = [this.editor(), [...(this.listing?.rows ?? []).entries()]];
    if (!editor) return;
    this.levels.forEach((decoration, index) => {
      const hot = rows.filter(([, row]) => row.level === index + 1);
      editor.setDecorations(
        decoration,
        hot.map(([row]) => rowRange(row)),
      );
    });
    const own = rows.filter(([, row]) => row.lines.includes(this.at.position?.line ?? -1));
    editor.setDecorations(
      this.mark,
      own.map(([row]) => rowRange(row)),
    );
    const [hottest] = own.sort(([, a], [, b]) => b.level - a.level);
    if (hottest && editor !== vscode.window.activeTextEditor)
      editor.revealRange(
        rowRange(hottest[0]),
        vscode.TextEditorRevealType.InCenterIfOutsideViewport,
      );
  }

  dispose(): void {
    clearTimeout(this.timer);
    this.subscriptions.dispose();
  }
}
