// The list of the user's running processes.

import { execFile } from "node:child_process";
import { promisify } from "node:util";
import * as vscode from "vscode";
import { literal } from "./editor";
import type { Process } from "./protocol";

const MAX_BYTES = 64 << 20;

type Row = vscode.QuickPickItem & { pid?: number };

const ADDRESS: Row = {
  label: "$(globe) An address…",
  description: "Go's /debug/pprof, or any that answers with a profile",
  alwaysShow: true,
};

function rowsOf(all: Process[], title: string): Row[] {
  const row = ({ pid, command, ports, folder, in_workspace }: Process): Row => ({
    label: literal(command),
    description: [...ports.map((port) => `:${port}`), `pid ${pid}`].join(" · "),
    detail: in_workspace || !folder ? undefined : literal(folder),
    pid,
  });
  return [{ label: title, kind: vscode.QuickPickItemKind.Separator }, ...all.map(row)];
}

/** The command line lists them, since the server looks at no process. */
async function list(program: string, root: string): Promise<Row[]> {
  const words = ["processes", "--root", root, "--format", "json"];
  const { stdout } = await promisify(execFile)(program, words, { maxBuffer: MAX_BYTES });
  const all = JSON.parse(stdout) as Process[];
  const those = (isInside: boolean): Process[] => all.filter((it) => it.in_workspace === isInside);
  return [...rowsOf(those(true), "this workspace"), ADDRESS, ...rowsOf(those(false), "elsewhere")];
}

export async function pickProcess(
  program: string,
  root: string,
): Promise<number | "address" | undefined> {
  const picked = await vscode.window.showQuickPick(list(program, root), {
    title: "Record a running process",
    placeHolder: "Native, Go, Python, Java or Node. It goes on afterwards.",
    matchOnDescription: true,
  });
  return picked && (picked.pid ?? "address");
}
