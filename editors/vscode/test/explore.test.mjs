// From a hot line to its cause, with every control of the views.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { startWorkbench, until } from "./workbench.mjs";

const { project, page, find, choose, palette, view, bundledServer, screenshot, stop } =
  await startWorkbench({ profile: false });
after(stop);

const status = (text) => find(".statusbar-item", text).waitFor();
const cursorIsOn = (line) => status(`Ln ${line},`);
const texts = (locator) => locator.allTextContents();
const named = (frame, css, name) => frame.locator(css, { hasText: name }).first();
const unfiltered = () => status(/wall( · \d+ min ago)?\s*$/);

async function goTo(place) {
  await find(".tab").click();
  // The picker closes if the click's focus arrives after it has opened.
  const open = async () => {
    await page.keyboard.press("Control+P");
    await page.fill(".quick-input-box input", place, { timeout: 5000 });
    return true;
  };
  await until(() => open().catch(() => false), "the file picker");
  await find(".quick-input-list .monaco-list-row", place.split(/[/:]/).at(-2)).waitFor();
  await page.keyboard.press("Enter");
  await cursorIsOn(place.split(":")[1]);
}

async function type(title, text) {
  await find(".quick-input-title", title).waitFor();
  await page.fill(".quick-input-box input", text);
  await page.keyboard.press("Enter");
}

async function pickFromMenu(label) {
  await find(".monaco-menu .action-label", label).hover();
  await page.keyboard.press("Enter");
}

/** callgrind counts instructions, so its figures are the same in each run. perf has times. */
const [COUNTED, SAMPLED] = ["callgrind ./app 500 10", "perf ./app 400000 10"];

function record(how) {
  const script = `cc -g -O1 -pthread src/c/main.c src/c/*/util.c -o app
    "$0" record --with ${how}`;
  const env = { ...process.env, XDG_DATA_HOME: join(project, "..") };
  execFileSync("sh", ["-ec", script, bundledServer], { cwd: project, env, stdio: "pipe" });
}

test("the table is sorted and searched, and opens source", async () => {
  record(COUNTED);
  await status(/10 · Ir\s*$/);
  await palette("Profhint: Show Table");
  const table = await view("table");
  const names = () => texts(table.locator(".list .name"));
  await named(table, ".row", "qsort(values").click();
  await cursorIsOn(22);
  await table.selectOption("select", "Functions");
  await until(async () => (await names()).includes("stats_summary"), "the functions");
  await table.click("#total");
  await named(table, "#total", "↓").waitFor();
  const costliest = "clone,start_thread,worker";
  await until(async () => (await names()).slice(0, 3).join() === costliest, costliest);
  await named(table, ".row", "start_thread").click();
  await named(table, "#notice", "No source was found for start_thread.").waitFor();
  await table.locator("input").pressSequentially("CHECKS");
  const both = "checksum (parse/util.c),checksum (stats/util.c)";
  await until(async () => (await names()).sort().join() === both, "the search");
  await table.fill("input", "stats/");
  await table.click("#name");
  const inOrder = "by_value,checksum (stats/util.c),stats_summary";
  await until(async () => (await names()).join() === inOrder, "names");
  await table.click("#name");
  await until(async () => (await names())[0] === "stats_summary", "the reverse");
  await table.press("input", "ArrowDown");
  await page.keyboard.press("Home");
  await page.keyboard.press("ArrowDown");
  await page.keyboard.press("Enter");
  await cursorIsOn(11);
  await table.fill("input", "");
});

test("the call tree starts in the user's code, and narrows the profile", async () => {
  record(SAMPLED);
  await unfiltered();
  const tree = await view("tree");
  const names = () => texts(tree.locator(".name"));
  await find(".pane-header", /Call Tree.*wall/).waitFor();
  await until(async () => (await names())[0] === "worker", "the user's code");
  await named(tree, ".row", "worker").click();
  await cursorIsOn(37);
  await page.keyboard.press("ArrowLeft");
  await until(async () => !(await names()).includes("stats_summary"), "a closed row");
  await named(tree, ".row", "worker").locator(".twistie").click();
  await named(tree, ".row", "stats_summary").click({ button: "right" });
  await pickFromMenu("Focus on This Function");
  await status("focus stats_summary");
  await find(".pane-header", /Call Tree.*focus stats_summary/).waitFor();
  await until(
    async () => (await names()).slice(0, 2).join() === "worker,stats_summary",
    "the new path",
  );
  await named(tree, ".row", "checksum").click();
  await page.keyboard.press("i");
  await status("ignore checksum");
  await palette("Profhint: Remove a Filter");
  await choose("ignore checksum");
  await named(tree, ".row", "checksum").waitFor();
  const action = async (label) => {
    await find(".pane-header", "Call Tree").hover();
    await find(".pane-header", "Call Tree").locator(`[aria-label^="${label}"]`).click();
  };
  await action("Clear Filters");
  await unfiltered();
  await action("Fold or Show");
  await named(tree, ".row", "start_thread").waitFor();
  await action("Fold or Show");
  await action("Flip");
  await find(".pane-header", "by callers").waitFor();
  await action("Flip");
  await action("Focus, Ignore or Hide");
  await choose("hide");
  await type("Drop such frames", "^worker$");
  await status("hide ^worker$");
  await until(async () => !(await names()).includes("worker"), "a hidden frame");
  await palette("Profhint: Clear Filters");
  await unfiltered();
});

test("the flame graph keeps its search and its zoom, and the keyboard walks it", async () => {
  await palette("Profhint: Show Flame Graph");
  let flame = await view("flame");
  await named(flame, ".frame", "worker").waitFor();
  await flame.fill("#search", "nowhere");
  assert.equal(await flame.innerText("#found"), "No match of 0.05% or more");
  await flame.fill("#search", "");
  await flame.locator("#search").pressSequentially("CHECKSUM");
  assert.deepEqual(await flame.locator(".found").count(), 2);
  assert.match(await flame.innerText("#found"), /^\d+\.\d% in or under a match$/);
  await named(flame, ".frame", "stats_summary").click();
  await find(".active-line-number", /^20$/).waitFor();
  const isZoomed = async () => (await texts(flame.locator(".above"))).includes("worker");
  assert.ok(await isZoomed());
  await page.setViewportSize({ width: 1280, height: 720 });
  await palette("File: New Untitled Text File");
  await until(() => flame.isDetached(), "the page to go");
  await palette("View: Close Editor");
  flame = await view("flame");
  await until(isZoomed, "the zoom");
  assert.equal(await flame.locator(".found").count(), 1);
  await screenshot("vscode-flame");
  const selected = () => flame.innerText("[aria-selected]");
  await flame.press("#search", "Enter");
  assert.match(await selected(), /^checksum/);
  await page.keyboard.press("Escape");
  assert.ok(!(await isZoomed()));
  await page.keyboard.press("ArrowUp");
  assert.equal(await selected(), "stats_summary");
  await page.keyboard.press("ArrowRight");
  await page.keyboard.press("ArrowLeft");
  await page.keyboard.press("ArrowUp");
  await page.keyboard.press("ArrowDown");
  await page.keyboard.press(" ");
  assert.ok(await isZoomed());
  await page.keyboard.press("Backspace");
  assert.ok(!(await isZoomed()));
  await page.keyboard.press("h");
  await named(flame, ".chip", "hide").click();
  await unfiltered();
  await flame.fill("#search", "");
  await flame.check("#libraries");
  await named(flame, ".frame", "start_thread").waitFor();
  await flame.uncheck("#libraries");
  await flame.check("#callers");
  await until(async () => (await flame.locator(".frame[aria-level='1']").count()) > 3, "leaves");
  await flame.uncheck("#callers");
});

test("a time range and a thread are chosen on the strip", async () => {
  const flame = await view("flame");
  // The strip has no box while it is being replaced.
  let box;
  await until(async () => (box = await flame.locator("#tracks").boundingBox()), "the strip");
  const { x, y, width } = box;
  await page.mouse.move(x + width / 4, y + 5);
  await page.mouse.down();
  await page.mouse.move(x + width / 2, y + 5, { steps: 3 });
  await page.mouse.up();
  await status(/time [\d.]+m?s\.\.[\d.]+m?s/);
  await named(flame, ".chip", "time").waitFor();
  await flame.fill("#time", "10ms..90ms");
  await page.keyboard.press("Enter");
  await named(flame, ".chip", "time 10ms..90ms").waitFor();
  await flame.fill("#time", "90s..99s");
  await page.keyboard.press("Enter");
  await until(async () => /^10ms/.test(await flame.inputValue("#time")), "the range in force");
  await palette("Notifications: Clear All Notifications");
  await flame.click("#tracks");
  await unfiltered();
  await palette("Profhint: Choose Time Range");
  await type("Time range", "20..70ms");
  await status("time 20ms..70ms");
  await flame.locator("#threads button").first().click();
  await status(/thread \S+ \(\d+\)/);
  await palette("Profhint: Choose Thread");
  await find(
    ".quick-input-list .monaco-list-row.focused",
    /thread \S+ \(\d+\).*\(current\)/,
  ).waitFor();
  await page.keyboard.press("Escape");
  await palette("Profhint: Clear Filters");
  await unfiltered();
});

test("with no editor open, a click puts the source beside the graph", async () => {
  await find(".tab", "Flame Graph").click();
  await page.waitForTimeout(500);
  await palette("View: Close Editors in Other Groups");
  await named(await view("flame"), ".frame", "stats_summary").click();
  await find(".view-line", "stats_summary").waitFor();
  await find(".tab.active", "Flame Graph").waitFor();
});

test("the palette acts on the frame that was clicked, and the graph outlives a reload", async () => {
  await palette("Profhint: Focus on This Function");
  await status("focus stats_summary");
  await palette("Profhint: Clear Filters");
  await unfiltered();
  // VS Code restores no editors if its address names a file to open.
  const address = JSON.stringify(page.url().replace(/&payload=.*/, ""));
  await page.evaluate(`history.replaceState(null, "", ${address})`);
  await page.keyboard.press("F1");
  await page.fill(".quick-input-box input", ">Developer: Reload Window");
  const reload = find(".quick-input-list .monaco-list-row", "Reload Window");
  await Promise.all([page.waitForEvent("load"), reload.click()]);
  await named(await view("flame"), ".frame.above", "worker").waitFor();
  await unfiltered();
  await palette("Profhint: Show Table");
});

test("a second run is listed, and the flame graph shows what changed", async () => {
  const source = join(project, "src/c/stats/util.c");
  fs.writeFileSync(source, fs.readFileSync(source, "utf8").replace("round < 40", "round < 4"));
  record(COUNTED);
  await status("the previous run");
  const flame = await view("flame");
  await flame.check("#compared");
  await flame.locator('.frame[title^="checksum"][title*="−"]').first().waitFor();
  await (await view("table")).click("#change");
  await named(await view("table"), ".list .row:first-child .change", "−").waitFor();
  await screenshot("vscode-change");
  const runs = page.locator('[aria-label="Runs"] .monaco-list-row');
  const older = runs.nth(2);
  await older.filter({ hasText: "baseline, " }).hover();
  await older.locator('[aria-label^="Name This Run"]').click();
  await type("Name of the run", "slow");
  await status(/ · −\d\d% vs slow\s*$/);
  await older.filter({ hasText: "slow:" }).hover();
  await older.locator('[aria-label^="Stop Comparing"]').click();
  await status(/ · Ir\s*$/);
  await older.filter({ hasNotText: "baseline" }).hover();
  await older.locator('[aria-label^="Compare"]').click();
  await status(/ · −\d\d% vs slow\s*$/);
  await older.click();
  await older.filter({ hasText: "(current)" }).waitFor();
  await status(/slow · Ir.* · not the newest/);
  await runs.nth(0).click();
  await runs.nth(0).filter({ hasText: "(current)" }).waitFor();
  await older.click({ button: "right" });
  await pickFromMenu("Forget This Run");
  await find(".monaco-dialog-box", 'Forget the run "slow"?').waitFor();
  await find(".monaco-dialog-box .monaco-button", "Forget").click();
  await older.waitFor({ state: "detached" });
  await named(await view("table"), "#own", "↓").waitFor();
});

test("instructions follow the cursor, and the cursor's function can be focused on", async () => {
  record(SAMPLED);
  await status("400000 10 · wall");
  await palette("View: Close All Editors");
  await page.keyboard.press("Control+P");
  await page.fill(".quick-input-box input", "src/c/stats/util.c:16");
  await choose("util.c");
  await cursorIsOn(16);
  await palette("Profhint: Show Instructions");
  await find(".view-line", /checksum\sin\sapp/).waitFor();
  await find(".view-line", /j\w+\s\w+\s↑/).waitFor();
  await screenshot("vscode-instructions");
  await goTo("src/c/stats/util.c:23");
  await find(".view-line", /call\schecksum/).waitFor();
  await palette("Profhint: Focus on This Function");
  await find(".view-line", /focus\sstats_summary/).waitFor();
  await goTo("src/c/stats/util.c:16");
  await find(".view-line", /checksum\sin\sapp/).waitFor();
  await find(".view-line", /mix\(h,\s\(uint32_t\)v/)
    .locator("span span", { hasText: "mix" })
    .first()
    .click();
  await palette("Show or Focus Hover");
  await find(".monaco-hover:visible", "Costliest instructions").waitFor();
  await page.keyboard.press("Escape");
});
