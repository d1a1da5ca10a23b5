// The flame graph panel. Its page is webview/flame.ts.

import * as vscode from "vscode";
import { Page } from "./page";
import type { Server } from "./server";

const VIEW_TYPE = "profhint.flameGraph";

let panel: { host: vscode.WebviewPanel; page: Page } | undefined;

function adopt(host: vscode.WebviewPanel, server: Server, extension: vscode.Uri): void {
  panel = { host, page: new Page(server, host, "flame", extension) };
  host.onDidDispose(() => (panel = undefined));
}

export function showFlameGraph(server: Server, extension: vscode.Uri): void {
  if (panel) return panel.host.reveal();
  const { Beside } = vscode.ViewColumn;
  adopt(vscode.window.createWebviewPanel(VIEW_TYPE, "Flame Graph", Beside), server, extension);
}

/** Brings the panel back after the window is reloaded. */
export function keepFlameGraph(server: Server, extension: vscode.Uri): vscode.Disposable {
  return vscode.window.registerWebviewPanelSerializer(VIEW_TYPE, {
    deserializeWebviewPanel: async (host) => adopt(host, server, extension),
  });
}

/** The id of the function that was last clicked, while the panel has the focus. */
export function clickedFunction(): number | undefined {
  return panel?.host.active ? panel.page.clicked : undefined;
}
