// Shows why a line has the hint that it has, or none.

import * as vscode from "vscode";
import { cursor } from "./editor";
import type { Cursor, Explanation } from "./protocol";
import type { Server } from "./server";

/** The manifest gives files of this name a language of their own, whose lines wrap. */
const URI = vscode.Uri.from({ scheme: "profhint", path: "/Explanation.profhint-explain" });

/** A read-only page beside the source. It is plain text, so names stay text. */
export class ExplanationPage implements vscode.TextDocumentContentProvider, vscode.Disposable {
  private text = "";
  private readonly changed = new vscode.EventEmitter<vscode.Uri>();
  readonly onDidChange = this.changed.event;
  private readonly registration = vscode.workspace.registerTextDocumentContentProvider(
    URI.scheme,
    this,
  );

  constructor(private readonly server: Server) {}

  provideTextDocumentContent(): string {
    return this.text;
  }

  async show(given?: Cursor): Promise<Explanation> {
    const at = given?.uri ? given : cursor();
    const explanation = await this.server.execute<Explanation>("profhint.explain", at);
    this.text = explanation.text;
    this.changed.fire(URI);
    const shown = vscode.window.visibleTextEditors.find(
      ({ document }) => document.uri.scheme === URI.scheme,
    );
    const viewColumn = shown?.viewColumn ?? vscode.ViewColumn.Beside;
    await vscode.window.showTextDocument(URI, { viewColumn, preserveFocus: true, preview: true });
    return explanation;
  }

  dispose(): void {
    this.registration.dispose();
    this.changed.dispose();
  }
}
