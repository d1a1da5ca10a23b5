// The Call Tree view in the explorer.

import * as vscode from "vscode";
import { cursor } from "./editor";
import { type Branch, type Tree, nest } from "./protocol";
import type { Server } from "./server";

export class CallTree implements vscode.TreeDataProvider<Branch>, vscode.Disposable {
  private readonly changed = new vscode.EventEmitter<undefined>();
  readonly onDidChangeTreeData = this.changed.event;
  private readonly view = vscode.window.createTreeView("profhint.tree", { treeDataProvider: this });
  private readonly subscription: vscode.Disposable;
  private readonly hottestPath = new WeakSet<Branch>();
  private callers = false;

  constructor(private readonly server: Server) {
    this.subscription = server.onDidChange(() => this.changed.fire(undefined));
  }

  flip(): void {
    this.callers = !this.callers;
    this.changed.fire(undefined);
  }

  async getChildren(parent?: Branch): Promise<Branch[]> {
    if (parent) return parent.children;
    const tree = await this.server.query<Tree | null>("profhint/tree", {
      uri: cursor().uri,
      callers: this.callers,
    });
    this.view.description = tree
      ? `${tree.metric}, ${this.callers ? "by callers" : "top down"}`
      : undefined;
    const roots = nest(tree?.rows ?? []);
    for (let branch = roots[0]; branch; branch = branch.children[0]) this.hottestPath.add(branch);
    return roots;
  }

  getTreeItem(branch: Branch): vscode.TreeItem {
    const { None, Collapsed, Expanded } = vscode.TreeItemCollapsibleState;
    const isHottest = this.hottestPath.has(branch);
    const item = new vscode.TreeItem(
      { label: branch.name },
      branch.children.length === 0 ? None : isHottest ? Expanded : Collapsed,
    );
    item.description = branch.text;
    item.iconPath = new vscode.ThemeIcon(
      isHottest ? "flame" : branch.location ? "symbol-function" : "library",
    );
    if (branch.location)
      item.command = { command: "profhint.open", title: "Open", arguments: [branch.location] };
    return item;
  }

  dispose(): void {
    this.subscription.dispose();
    this.view.dispose();
  }
}
