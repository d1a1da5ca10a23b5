// Offers to build before Record Again would run an old program.

import * as vscode from "vscode";
import { literal } from "./editor";
import type { BuildOffer } from "./protocol";
import type { Server } from "./server";

/** The folder's own build task, or else one that runs its Makefile. */
async function buildTask(
  folder: vscode.WorkspaceFolder,
  { build }: BuildOffer,
): Promise<vscode.Task | undefined> {
  const isOurs = ({ scope, group }: vscode.Task): boolean =>
    group?.id === vscode.TaskGroup.Build.id &&
    (typeof scope !== "object" || scope.index === folder.index);
  const tasks = (await vscode.tasks.fetchTasks()).filter(isOurs);
  // An extension's guess, such as "build active file", may build another program.
  const own =
    tasks.find((task) => task.group?.isDefault) ??
    tasks.find((task) => task.source === "Workspace");
  if (own || !build || build.folder.includes("${")) return own;
  const execution = new vscode.ProcessExecution(build.command, { cwd: build.folder });
  return new vscode.Task({ type: "process" }, folder, build.command, "profhint", execution, []);
}

/** Whether it succeeded. A task that only starts others has no status, so theirs count. */
async function runTask(task: vscode.Task): Promise<boolean> {
  let hasFailed = false;
  const listeners: vscode.Disposable[] = [];
  try {
    await new Promise<void>((done, fail) => {
      vscode.tasks.onDidEndTaskProcess(
        ({ exitCode }) => {
          hasFailed ||= exitCode !== 0;
          if (hasFailed) done();
        },
        undefined,
        listeners,
      );
      vscode.tasks.onDidEndTask(
        ({ execution }) => execution.task.name === task.name && done(),
        undefined,
        listeners,
      );
      vscode.tasks.executeTask(task).then(undefined, fail);
    });
  } finally {
    vscode.Disposable.from(...listeners).dispose();
  }
  return !hasFailed;
}

/** Whether the recording is to go ahead. */
export async function offerBuild(server: Server, folder: vscode.WorkspaceFolder): Promise<boolean> {
  if (!vscode.workspace.isTrusted) return true;
  // The recording's task would save them too, but only after the question.
  if (vscode.workspace.getConfiguration("task").get("saveBeforeRun") === "always")
    await vscode.workspace.saveAll();
  const uri = folder.uri.toString();
  const offer = await server.query<BuildOffer | null>("profhint/unbuilt", { uri });
  const task = offer && (await buildTask(folder, offer));
  if (!offer || !task) return true;
  const build = { label: "Build, then record", description: literal(task.name) };
  const title = literal(`${offer.file} is newer than ${offer.program}`);
  const choice = await vscode.window.showQuickPick([build, { label: "Record the old build" }], {
    title,
  });
  if (choice !== build) return choice !== undefined;
  if (await runTask(task)) return true;
  throw new Error("the build failed, so nothing was recorded");
}
