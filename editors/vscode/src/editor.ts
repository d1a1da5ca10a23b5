// Small steps in the editor that several features share.

import * as vscode from "vscode";
import type { Cursor, Location } from "./protocol";

export function cursor(): Cursor {
  const editor = vscode.window.activeTextEditor;
  if (editor?.document.uri.scheme !== "file") return {};
  const { line, character } = editor.selection.active;
  return { uri: editor.document.uri.toString(), position: { line, character } };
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
}

/** Labels draw `$(name)` as an icon, and messages make a link of `[text](target)`. */
export function literal(text: string): string {
  return text.replaceAll("$(", "$\u200b(").replaceAll("](", "]\u200b(");
}
