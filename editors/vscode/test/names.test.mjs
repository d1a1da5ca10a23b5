// Functions that share a name are told apart by their ids.

import assert from "node:assert/strict";
import * as fs from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { startWorkbench, until } from "./workbench.mjs";

const SOURCE = `class Reader:
    def run(self):
        parse()
class Writer:
    def run(self):
        flush()
def main():
    Reader().run(), Writer().run()
`;
const PROFILE = `main (app.py:8);run (app.py:3);parse 70
main (app.py:8);run (app.py:6);flush 30
`;

function prepare(project) {
  fs.writeFileSync(join(project, "app.py"), SOURCE);
  fs.writeFileSync(join(project, "app.folded"), PROFILE);
}

const { page, find, palette, view, screenshot, stop } = await startWorkbench({
  profile: false,
  prepare,
});
after(stop);

test("the flame graph zooms to the smaller of two methods named run, and opens it", async () => {
  await find(".statusbar-item", "app.folded").waitFor();
  await palette("Profhint: Show Flame Graph");
  const flame = await view("flame");
  const methods = flame.locator(".frame", { hasText: "run" });
  const callees = async () => (await flame.locator("[aria-level='3']").allTextContents()).join();
  await methods.nth(1).click();
  await find(".active-line-number", /^5$/).waitFor();
  assert.equal(await callees(), "flush");
  await screenshot("vscode-names");
  await flame.press("#graph", "Escape");
  await until(async () => (await callees()) === "parse,flush", "the whole graph");
  await page.keyboard.press("ArrowLeft");
  await page.keyboard.press("Enter");
  await find(".statusbar-item", "Ln 2,").waitFor();
  await flame.press("#graph", "ArrowRight");
  await page.keyboard.press("Enter");
  await find(".statusbar-item", "Ln 5,").waitFor();
});
