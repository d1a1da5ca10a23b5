// The call tree and the table, in the side bar.

import * as vscode from "vscode";
import { Page, type PageName } from "./page";
import type { Server } from "./server";

export class SideBar implements vscode.Disposable {
  private readonly shape = { callers: false, libraries: false };
  private tree: Page | undefined;
  private readonly registrations: vscode.Disposable;

  constructor(server: Server, extension: vscode.Uri) {
    const register = (name: PageName): vscode.Disposable =>
      vscode.window.registerWebviewViewProvider(`profhint.${name}`, {
        resolveWebviewView: (view) => {
          if (name === "tree")
            this.tree = new Page(server, view, name, extension, () => this.shape);
          else new Page(server, view, name, extension);
        },
      });
    this.registrations = vscode.Disposable.from(register("tree"), register("table"));
  }

  /** With no profile the view is hidden, and the list of runs says how to get one. */
  async show(name: PageName): Promise<void> {
    await vscode.commands.executeCommand("profhint.runList.focus");
    await vscode.commands.executeCommand(`profhint.${name}.focus`);
  }

  async toggle(key: "callers" | "libraries"): Promise<void> {
    this.shape[key] = !this.shape[key];
    await this.tree?.refresh();
  }

  dispose(): void {
    this.registrations.dispose();
  }
}
