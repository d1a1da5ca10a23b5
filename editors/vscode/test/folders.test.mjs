// A workspace of two folders, each with its own profile and settings.

import assert from "node:assert/strict";
import * as fs from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { startWorkbench, until } from "./workbench.mjs";

function prepare(project) {
  const write = (path, text) => {
    fs.mkdirSync(join(project, "..", path, ".."), { recursive: true });
    fs.writeFileSync(join(project, "..", path), text);
  };
  const library = join(project, "../site-packages/fast.py");
  write("site-packages/fast.py", "def spin():\n    return sum(range(9))\n");
  write("other/tool.py", "def run():\n    spin()\n    rest()\n    more()\n");
  write("other/.vscode/settings.json", '{"profhint.display": "value"}');
  const run = (line) => `run (${join(project, "../other/tool.py")}:${line})`;
  write("other/stacks", `${run(2)};spin (${library}:2) 700\n${run(3)} 200\n${run(4)} 100\n`);
  write("two.code-workspace", '{"folders": [{"path": "demo"}, {"path": "other"}]}');
  return join(project, "../two.code-workspace");
}

const { project, page, find, choose, palette, view, stop } = await startWorkbench({ prepare });
after(stop);

const hint = (text) => find('.view-line span[class*="dyn-rule"]', text).waitFor();

test("a file is loaded into its own folder, with that folder's settings", async () => {
  await hint(/18\.3%/);
  await find(".explorer-item", "demo").click();
  await find(".explorer-item", "stacks").click({ button: "right" });
  await find(".action-label", "Load as Profile").hover();
  await page.keyboard.press("Enter");
  await find(".explorer-item", "tool.py").dblclick();
  await find(".statusbar-item", "stacks · samples").waitFor();
  await hint(/^700$/);
});

test("several selections count together, and lines can be exported", async () => {
  await find(".view-line", "spin").click();
  await find(".view-line", "more").click({ modifiers: ["Alt"] });
  await palette("Profhint: Cost of Selection");
  await find(".notification-toast", "80.0% total").waitFor();
  await palette("Profhint: Export");
  await choose("csv by line");
  await until(
    async () => (await page.inputValue(".quick-input-box input")).endsWith("other/profile.csv"),
    "the dialog",
  );
  await page.keyboard.press("Enter");
  const path = join(project, "../other/profile.csv");
  await until(
    () => fs.existsSync(path) && fs.readFileSync(path, "utf8").includes("tool.py,4,100"),
    "the table",
  );
  await palette("Notifications: Clear All Notifications");
});

test("the views follow the folder, and lead into a library, which then has hints", async () => {
  await palette("Profhint: Show Call Tree");
  const tree = await view("tree");
  await tree.locator(".row", { hasText: "spin" }).waitFor();
  await page.keyboard.press("Control+P");
  await page.fill(".quick-input-box input", "stats/util.c");
  await choose("util.c");
  await tree.locator(".row", { hasText: "worker" }).waitFor();
  await find(".statusbar-item", "callgrind.out.4242").waitFor();
  await find(".tab", "tool.py").click();
  await tree.locator(".row", { hasText: "spin" }).click();
  await find(".tab.active", "fast.py").waitFor();
  await find(".view-line", /sum\(range.*700/).waitFor();
});

test("a revision is set for the profile's own folder", async () => {
  const settings = (path) => fs.readFileSync(join(project, "..", path), "utf8");
  fs.writeFileSync(join(project, "../other/late.py"), "def late():\n    pass\n");
  fs.writeFileSync(join(project, "../other/stacks"), "late (late.py:2) 9\n");
  const earlier = new Date(Date.now() - 60_000);
  fs.utimesSync(join(project, "../other/stacks"), earlier, earlier);
  await find(".tab", "tool.py").click();
  await until(async () => {
    await find(".statusbar-item", "stacks · samples").click();
    const row = find(".quick-input-list .monaco-list-row", "revision");
    return row.click({ timeout: 2000 }).then(
      () => true,
      () => page.keyboard.press("Escape"),
    );
  }, "the remedy");
  await find(".quick-input-message", "The commit at which stacks").waitFor();
  await page.keyboard.type("v1\n");
  await until(() => settings("other/.vscode/settings.json").includes('"v1"'), "the setting");
  assert.doesNotMatch(settings("two.code-workspace"), /v1/);
  assert.doesNotMatch(settings("demo/.vscode/settings.json"), /v1/);
});
