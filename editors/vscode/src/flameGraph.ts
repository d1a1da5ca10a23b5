// The flame graph panel. Its page is webview/flame.ts.

import * as vscode from "vscode";
import { Page } from "./page";
import type { Server } from "./server";

let panel: vscode.WebviewPanel | undefined;

export function showFlameGraph(server: Server, context: vscode.ExtensionContext): void {
  if (panel) return panel.reveal();
  const { Beside } = vscode.ViewColumn;
  panel = vscode.window.createWebviewPanel("profhint.flameGraph", "Flame Graph", Beside);
  panel.onDidDispose(() => (panel = undefined));
  new Page(server, panel, "flame", context.extensionUri);
}
