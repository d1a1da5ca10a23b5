// The flame graph panel. Its page is webview/flame.ts.

import * as vscode from "vscode";
import { cursor, open } from "./editor";
import type { Tree } from "./protocol";
import type { Server } from "./server";

const MIN_SHARE = 0.05;
let panel: vscode.WebviewPanel | undefined;

function page(webview: vscode.Webview, assets: vscode.Uri): string {
  const url = (name: string): string =>
    webview.asWebviewUri(vscode.Uri.joinPath(assets, name)).toString();
  const policy = `default-src 'none'; script-src ${webview.cspSource}; style-src ${webview.cspSource}`;
  return `<!DOCTYPE html><html lang="en"><head><meta charset="utf-8">
    <meta http-equiv="Content-Security-Policy" content="${policy}">
    <link rel="stylesheet" href="${url("flame.css")}"></head>
    <body><header><span id="title"></span><input id="search" type="search" placeholder="Highlight" aria-label="Highlight functions"></header>
    <p id="details"></p><div id="chart"></div><script src="${url("flame.js")}"></script></body></html>`;
}

export function showFlameGraph(server: Server, context: vscode.ExtensionContext): void {
  if (panel) return panel.reveal();
  const assets = vscode.Uri.joinPath(context.extensionUri, "dist");
  const { uri } = cursor();
  const sourceColumn = vscode.window.activeTextEditor?.viewColumn ?? vscode.ViewColumn.One;
  const options = { enableScripts: true, localResourceRoots: [assets] };
  const { webview, onDidDispose } = (panel = vscode.window.createWebviewPanel(
    "profhint.flameGraph",
    "Flame Graph",
    vscode.ViewColumn.Beside,
    options,
  ));
  const fetchTree = (): Promise<Tree | null | undefined> =>
    server.query("profhint/tree", { uri, minShare: MIN_SHARE });
  let tree: Tree | null | undefined;
  const send = async (): Promise<void> => {
    tree = await fetchTree();
    await webview.postMessage(tree ?? null);
  };
  // The page sends only the index of a row, so it cannot name a file to open.
  const onMessage = async (row: number | "ready"): Promise<void> => {
    if (row === "ready") return send();
    // Edits may have moved the line since the graph was drawn.
    const fresh = (await fetchTree())?.rows[row];
    if (fresh?.location && fresh.name === tree?.rows[row]?.name)
      await open(fresh.location, { viewColumn: sourceColumn });
  };
  const subscriptions = vscode.Disposable.from(
    server.onDidChange(send),
    webview.onDidReceiveMessage(onMessage),
  );
  onDidDispose(() => {
    subscriptions.dispose();
    panel = undefined;
  });
  webview.html = page(webview, assets);
}
