// Connects a webview to the server. The pages themselves are in webview/.

import * as vscode from "vscode";
import { cursor, open, showError, sourceColumn } from "./editor";
import { Latest } from "./latest";
import type { FromPage, Notice, ToPage } from "./messages";
import type { Activity, Rows, Status } from "./protocol";
import type { Server } from "./server";

const STRIP_SLOTS = 160;

export type PageName = "flame" | "tree" | "table";
type Host = vscode.WebviewPanel | vscode.WebviewView;

function html(webview: vscode.Webview, assets: vscode.Uri, name: PageName): string {
  const url = (file: string): string =>
    webview.asWebviewUri(vscode.Uri.joinPath(assets, file)).toString();
  const policy = `default-src 'none'; script-src ${webview.cspSource}; style-src ${webview.cspSource}`;
  return `<!DOCTYPE html><html lang="en"><head><meta charset="utf-8">
    <meta http-equiv="Content-Security-Policy" content="${policy}">
    <link rel="stylesheet" href="${url(`${name}.css`)}"></head>
    <body id="${name}"><script src="${url(`${name}.js`)}"></script></body></html>`;
}

export class Page {
  /** What the page last asked for, and what it got. */
  private shape: object | undefined;
  private shown: Rows | null = null;
  /** The id of the function that was last clicked. */
  clicked: number | undefined;
  private readonly latest = new Latest();

  constructor(
    private readonly server: Server,
    private readonly host: Host,
    private readonly name: PageName,
    extension: vscode.Uri,
    /** Parameters that a command sets, and not the page. */
    private readonly mode: () => { callers?: boolean } = () => ({}),
  ) {
    const assets = vscode.Uri.joinPath(extension, "dist");
    const subscriptions = vscode.Disposable.from(
      server.onDidChange(() => this.refresh()),
      host.webview.onDidReceiveMessage((message: FromPage) => this.act(message).catch(showError)),
    );
    host.onDidDispose(() => {
      this.shape = undefined;
      subscriptions.dispose();
    });
    host.webview.options = { enableScripts: true, localResourceRoots: [assets] };
    host.webview.html = html(host.webview, assets, name);
  }

  private async fetch(token?: vscode.CancellationToken): Promise<Rows | null> {
    const method = this.name === "table" ? "profhint/table" : "profhint/tree";
    const params = { ...this.shape, ...this.mode(), uri: cursor().uri };
    return (await this.server.query<Rows | null>(method, params, token)) ?? null;
  }

  /** A hidden page is gone, and asks again when it is back. */
  async refresh(): Promise<void> {
    if (!this.shape || !this.host.visible) return;
    const token = this.latest.next();
    const { uri } = cursor();
    const [data, status, activity] = await Promise.all([
      this.fetch(token),
      this.server.query<Status>("profhint/status", { uri }),
      this.name === "flame"
        ? this.server.query<Activity | null>(
            "profhint/activity",
            { uri, slots: STRIP_SLOTS },
            token,
          )
        : null,
    ]);
    if (token.isCancellationRequested || !this.shape) return;
    this.shown = data;
    if (!("viewColumn" in this.host)) {
      const isFlipped = this.mode().callers;
      this.host.description = data ? data.heading + (isFlipped ? " · by callers" : "") : undefined;
    }
    const message: ToPage<Rows> = {
      data,
      filters: status?.filters ?? [],
      activity: activity ?? null,
    };
    await this.host.webview.postMessage(message);
  }

  private async act(message: FromPage): Promise<unknown> {
    const execute = (name: string, argument: object): Promise<unknown> =>
      this.server.execute(`profhint.${name}`, { uri: cursor().uri, ...argument });
    switch (message.kind) {
      case "fetch":
        this.shape = message.shape;
        return this.refresh();
      case "open":
        return this.open(message.row, message.takeFocus);
      case "filter": {
        const row = this.shown?.rows[message.row];
        const verb = (["focus", "ignore", "hide"] as const).find((verb) => verb === message.verb);
        return row && verb && execute(verb, { function: row.function });
      }
      case "time":
        // The page has drawn the range already, and must take back one that is refused.
        return execute("chooseTime", { range: message.range }).catch(async (error: unknown) => {
          await this.refresh();
          throw error;
        });
      case "thread":
        return execute("chooseThread", { value: message.value });
      case "clear":
        return execute("clearFilters", { filter: message.filter });
    }
  }

  private async tell(notice: string): Promise<void> {
    await this.host.webview.postMessage({ notice } satisfies Notice);
  }

  private async open(index: number, takeFocus: boolean): Promise<void> {
    // Edits may have moved the line since the page was drawn.
    const drawn = this.shown?.rows[index];
    this.clicked = drawn?.function ?? undefined;
    const row = (await this.fetch())?.rows[index];
    const location = row?.location ?? row?.dependency;
    // The rows of a function's lines share its id, and differ in their labels.
    if (!row || row.function !== drawn?.function || row.label !== drawn.label)
      return this.tell("The profile has changed. Try again.");
    if (!location) return this.tell(`No source was found for ${row.name ?? row.label}.`);
    const viewColumn = sourceColumn("viewColumn" in this.host ? this.host.viewColumn : undefined);
    await open(location, { viewColumn, preserveFocus: !takeFocus });
  }
}
