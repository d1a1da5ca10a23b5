// What a newcomer sees: the walkthrough, a remedy, and costs in a narrow editor.

import assert from "node:assert/strict";
import * as fs from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { startWorkbench, until } from "./workbench.mjs";

const SOURCE = `class Reader:
    def run(self):
        return [line.strip().lower() for line in open(self.path) if line.strip()]
`;

function prepare(project) {
  for (const folder of ["old", "new"]) {
    fs.mkdirSync(join(project, folder));
    fs.writeFileSync(join(project, folder, "app.py"), SOURCE);
  }
  fs.writeFileSync(join(project, "a.folded"), "run (/srv/site/app.py:3) 10\n");
}

const { project, page, find, choose, palette, view, stop } = await startWorkbench({
  profile: false,
  prepare,
});
after(stop);

test("the remedy for an ambiguous path asks for the file, and maps its folder", async () => {
  await find(".statusbar-item", "a.folded").click();
  await choose("/srv/site/app.py");
  await find(".quick-input-title", "Which file is /srv/site/app.py?").waitFor();
  await choose("new/app.py");
  await find(".statusbar-item", /a\.folded · samples( · \d+ min ago)?\s*$/).waitFor();
  const settings = JSON.parse(fs.readFileSync(join(project, ".vscode/settings.json"), "utf8"));
  assert.deepEqual(settings["profhint.pathMap"], { "/srv/site": "new" });
});

test("beside the flame graph, a long line has its share in its indentation", async () => {
  await palette("Profhint: Show Flame Graph");
  await (await view("flame")).locator(".frame", { hasText: "Reader.run" }).click();
  const drawn = () =>
    find(".view-line", "line.strip").evaluate((line) =>
      [...line.querySelectorAll("span")]
        .map((span) => line.ownerDocument.defaultView.getComputedStyle(span, "::before").content)
        .filter((content) => content !== "none")
        .join(),
    );
  await until(async () => (await drawn()) === '"100%"', "the share");
});

test("the table shows functions if the profile has no lines", async () => {
  fs.writeFileSync(join(project, "b.folded"), "main;stats_summary 10\n");
  await find(".statusbar-item", "b.folded").waitFor();
  await palette("Profhint: Show Table");
  const table = await view("table");
  await table.locator(".list .name", { hasText: "stats_summary" }).waitFor();
});

test("the walkthrough has its three steps", async () => {
  await palette("Profhint: Get Started");
  await find(".getting-started-step", "Record your program").waitFor();
  assert.deepEqual(await page.locator(".getting-started-step .step-title").allTextContents(), [
    "Record your program",
    "Read a line",
    "Compare a change",
  ]);
});
