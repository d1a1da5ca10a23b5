// Only the newest of a view's requests matters, so the server need not finish the others.

import * as vscode from "vscode";

export class Latest {
  private source: vscode.CancellationTokenSource | undefined;

  /** Cancels the token before it. */
  next(): vscode.CancellationToken {
    this.source?.cancel();
    this.source = new vscode.CancellationTokenSource();
    return this.source.token;
  }
}
