// One session, used in order as a person would. Set SCREENSHOTS to a folder to keep pictures.

import assert from "node:assert/strict";
import * as fs from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { repository, startWorkbench, until } from "./workbench.mjs";

const { project, page, find, choose, palette, bundledServer, screenshot, stop } =
  await startWorkbench();
after(stop);

const hint = (text) => find('.view-line span[class*="dyn-rule"]', text).waitFor();
const cursorIsOn = (line) => find(".statusbar-item", `Ln ${line},`).waitFor();

test("hints, lenses, heat and status appear with no set-up", async () => {
  await hint(/18\.3%/);
  await find(".codelens-decoration a", /18\.3%\stotal/).waitFor();
  await find(".statusbar-item", /callgrind\.out\.4242 · Ir\s*$/).waitFor();
  await page
    .locator('.view-overlays [class*="TextEditorDecorationType"]')
    .first()
    .waitFor({ state: "attached" });
});

test("a hover names callers and callees", async () => {
  await find(".view-line span span", /^stats_summary$/).click();
  await palette("Show or Focus Hover");
  assert.match(
    await find(".monaco-hover:visible", "Callers").innerText(),
    /Hottest path.*Callers.*worker.*Callees.*checksum/s,
  );
  await screenshot("vscode-hover");
  await page.keyboard.press("Escape");
});

test("a lens click lists calls, and a pick goes there", async () => {
  await find(".codelens-decoration a", /^18\.3%\stotal\s·\s2\scalls$/).click();
  await choose("stats_summary");
  await cursorIsOn(23);
  await palette("Profhint: Previous Hot Line");
  await cursorIsOn(22);
  await palette("Profhint: Cost of Selection");
  await find(".notification-toast", /Ir: [\d.]+% total/).waitFor();
  await palette("Notifications: Clear All Notifications");
});

test("a line is explained, and the log tells how its file was found", async () => {
  await page.keyboard.press("ArrowUp");
  await cursorIsOn(21);
  await palette("Profhint: Explain This Line");
  await find(".view-line", /util\.c:21\shas\sno\shint/).waitFor();
  await find(".view-line", /Function\s+`stats_summary`/).waitFor();
  await screenshot("vscode-explain");
  await page.keyboard.press("ArrowDown");
  await palette("Profhint: Explain This Line");
  await find(".view-line", /util\.c:22\shas\sthe\shint/).waitFor();
  await palette("View: Close Editors in Other Groups");
  await palette("Profhint: Show Log");
  await find(".panel .view-line", /placed\sin\sthe\sworkspace/).waitFor();
  await screenshot("vscode-log");
  await palette("View: Toggle Panel Visibility");
});

test("the palette exports folded stacks to a chosen path", async () => {
  const path = join(project, "stacks.folded");
  await palette("Profhint: Export");
  await choose("folded");
  await find(".quick-input-title", "Export as folded").waitFor();
  await until(
    async () => (await page.inputValue(".quick-input-box input")).endsWith("profile.folded"),
    "the dialog",
  );
  await page.fill(".quick-input-box input", path);
  await page.keyboard.press("Enter");
  await find(".notification-toast", "wrote stacks.folded").waitFor();
  const weights = fs
    .readFileSync(path, "utf8")
    .trim()
    .split("\n")
    .map((row) => Number(row.split(" ").pop()));
  assert.equal(
    weights.reduce((sum, weight) => sum + weight),
    26263343,
  );
  await palette("Notifications: Clear All Notifications");
});

test("the explorer loads a file as the profile, and a metric can be chosen", async () => {
  fs.copyFileSync(
    join(repository, "fixtures/profiles/callgrind/c-cache.callgrind"),
    join(project, "cache-run"),
  );
  await find(".explorer-item", "cache-run").click({ button: "right" });
  const entry = find(".action-label", "Load as Profile");
  await entry.hover();
  await page.keyboard.press("Enter");
  await find(".statusbar-item", "cache-run · Ir").waitFor();
  await palette("Profhint: Choose Metric");
  await choose("D1mr");
  await find(".statusbar-item", "cache-run · D1mr").waitFor();
});

test("a server that cannot run gets a message that says what to do", async () => {
  fs.chmodSync(bundledServer, 0o644);
  await palette("Profhint: Restart Server");
  await find(".notification-toast", "set profhint.serverPath").waitFor();
  await find(".statusbar-item", "profhint stopped").waitFor();
});
