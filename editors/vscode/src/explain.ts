// Shows why a line has the hint that it has, or none.

import * as vscode from "vscode";
import { cursor } from "./editor";
import type { Cursor, Explanation } from "./protocol";
import type { Server } from "./server";

/** An output panel keeps names as text, and leaves the source in view. */
let panel: vscode.OutputChannel | undefined;

export async function explain(
  server: Server,
  context: vscode.ExtensionContext,
  given?: Cursor,
): Promise<Explanation> {
  const explanation = await server.execute<Explanation>(
    "profhint.explain",
    given?.uri ? given : cursor(),
  );
  if (!panel) {
    panel = vscode.window.createOutputChannel("profhint: explain", "plaintext");
    context.subscriptions.push(panel);
  }
  panel.replace(explanation.text);
  panel.show(true);
  return explanation;
}
