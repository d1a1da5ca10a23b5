// Colours costed lines, and moves between them.

import * as vscode from "vscode";
import { open } from "./editor";
import type { Heat } from "./protocol";
import type { Server } from "./server";

const TYPING_PAUSE_MS = 120;
/** The columns of code that leave room for a hint on a laptop, in a whole and in a split window. */
const WHOLE_COLUMNS = 80;
const SPLIT_COLUMNS = 40;

function heatOf(server: Server, document: vscode.TextDocument): Promise<Heat[] | undefined> {
  return server.query<Heat[]>("profhint/heat", { uri: document.uri.toString() });
}

/** One for each level, from the coolest. */
export function heatDecorations(
  kind: "heat" | "waiting" = "heat",
): vscode.TextEditorDecorationType[] {
  return [1, 2, 3, 4, 5].map((level) =>
    vscode.window.createTextEditorDecorationType({
      isWholeLine: true,
      backgroundColor: new vscode.ThemeColor(`profhint.${kind}${level}`),
      overviewRulerColor: new vscode.ThemeColor(
        level > 2 ? `profhint.${kind}Ruler` : `profhint.${kind}4`,
      ),
      overviewRulerLane: vscode.OverviewRulerLane.Center,
      rangeBehavior: vscode.DecorationRangeBehavior.ClosedClosed,
    }),
  );
}

/**
 * The shares of the lines whose hints may be past the right edge, to be drawn over their indentation.
 * An extension is not told how wide an editor is, so this goes by whether the window is split.
 */
function sharesInMargin(editor: vscode.TextEditor, heat: Heat[]): vscode.DecorationOptions[] {
  const columns = vscode.window.tabGroups.all.length > 1 ? SPLIT_COLUMNS : WHOLE_COLUMNS;
  const tab = " ".repeat(Number(editor.options.tabSize));
  return heat.flatMap(({ line, share, stale }) => {
    if (stale || share < 0.5 || line >= editor.document.lineCount) return [];
    const text = editor.document.lineAt(line).text.replaceAll("\t", tab);
    if (text.length <= columns) return [];
    const contentText = `${Math.round(share)}%`;
    const width = `${Math.max(0, contentText.length + 1 - text.search(/\S/))}ch`;
    const range = new vscode.Range(line, 0, line, 0);
    return [{ range, renderOptions: { before: { contentText, width } } }];
  });
}

export function showHeat(server: Server): vscode.Disposable {
  const [ofWork, ofWaits] = [heatDecorations(), heatDecorations("waiting")];
  const levels = [...ofWork, ...ofWaits];
  const margin = vscode.window.createTextEditorDecorationType({
    before: { color: new vscode.ThemeColor("editorInlayHint.foreground") },
  });
  const draw = async (editor: vscode.TextEditor): Promise<void> => {
    const version = editor.document.version;
    const isWanted =
      vscode.workspace.getConfiguration("profhint", editor.document).get<boolean>("heat") &&
      editor.document.uri.scheme === "file";
    const heat = (isWanted && (await heatOf(server, editor.document))) || [];
    if (editor.document.version !== version) return;
    editor.setDecorations(margin, sharesInMargin(editor, heat));
    levels.forEach((decoration) => {
      // A line that has changed may no longer be hot.
      const lines = heat.filter(
        ({ level, stale, waiting }) =>
          (waiting ? ofWaits : ofWork)[(stale ? Math.min(level, 1) : level) - 1] === decoration,
      );
      editor.setDecorations(
        decoration,
        lines.map(({ line }) => new vscode.Range(line, 0, line, 0)),
      );
    });
  };
  let timer: NodeJS.Timeout | undefined;
  const redraw = (): void => {
    clearTimeout(timer);
    timer = setTimeout(() => vscode.window.visibleTextEditors.forEach(draw), TYPING_PAUSE_MS);
  };
  return vscode.Disposable.from(
    ...levels,
    margin,
    vscode.window.tabGroups.onDidChangeTabGroups(redraw),
    server.onDidChange(redraw),
    vscode.window.onDidChangeVisibleTextEditors(redraw),
    vscode.workspace.onDidChangeTextDocument(redraw),
    vscode.workspace.onDidChangeConfiguration(redraw),
  );
}

export async function goToHotLine(server: Server, direction: 1 | -1): Promise<void> {
  const editor = vscode.window.activeTextEditor;
  if (!editor) return;
  const lines = ((await heatOf(server, editor.document)) ?? [])
    .filter(({ level }) => level > 0)
    .map(({ line }) => line);
  if (direction < 0) lines.reverse();
  const line =
    lines.find((line) => (line - editor.selection.active.line) * direction > 0) ?? lines[0];
  if (line === undefined) throw new Error("This file has no hot lines.");
  const start = { line, character: 0 };
  await open({ uri: editor.document.uri.toString(), range: { start, end: start } });
}
