// Small steps in the editor that several features share.

import * as vscode from "vscode";
import type { Cursor, Location } from "./protocol";

let lastFile: string | undefined;

/** While a view or another kind of document has the focus, it is in the file that was last used. */
export function cursor(): Cursor {
  const { activeTextEditor: active, visibleTextEditors } = vscode.window;
  const editor =
    active?.document.uri.scheme === "file"
      ? active
      : visibleTextEditors.find(({ document }) => document.uri.toString() === lastFile);
  if (!editor) return { uri: lastFile };
  const { line, character } = editor.selection.active;
  lastFile = editor.document.uri.toString();
  return { uri: lastFile, position: { line, character } };
}

/** A column for source that leaves the one with a view in it alone. */
export function sourceColumn(taken?: vscode.ViewColumn): vscode.ViewColumn {
  const { activeTextEditor, visibleTextEditors } = vscode.window;
  const source = [activeTextEditor, ...visibleTextEditors].find(
    (editor) => editor?.document.uri.scheme === "file" && editor.viewColumn !== taken,
  );
  const { One, Two } = vscode.ViewColumn;
  return source?.viewColumn ?? (taken === One ? Two : One);
}

/** Says why a step that the user asked for has failed. */
export function showError(error: unknown): void {
  const text = error instanceof Error ? error.message : String(error);
  void vscode.window.showErrorMessage(literal(`profhint: ${text}`));
}

export async function open(
  location: Location,
  options: vscode.TextDocumentShowOptions = {},
): Promise<void> {
  const document = await vscode.workspace.openTextDocument(vscode.Uri.parse(location.uri));
  const line = document.lineAt(Math.min(location.range.start.line, document.lineCount - 1));
  const start = new vscode.Position(line.lineNumber, line.firstNonWhitespaceCharacterIndex);
  await vscode.window.showTextDocument(document, {
    ...options,
    selection: new vscode.Range(start, start),
  });
  lastFile = document.uri.toString();
}

/** Labels draw `$(name)` as an icon, and messages make a link of `[text](target)`. */
export function literal(text: string): string {
  return text.replaceAll("$(", "$\u200b(").replaceAll("](", "]\u200b(");
}
