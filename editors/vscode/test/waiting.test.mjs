// A program that waits: its hints, hover, table and flame graph say so, before and after the fix.

import assert from "node:assert/strict";
import * as fs from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { after, test } from "node:test";
import { startWorkbench, until } from "./workbench.mjs";

const { project, page, find, palette, screenshot, stop, view } = await startWorkbench({
  profile: false,
});
const server = createServer((_, answer) => setTimeout(() => answer.end("7"), 30));
await new Promise((listening) => server.listen(0, "127.0.0.1", listening));
after(() => Promise.all([stop(), server.close()]));

const job = (orders) => `from urllib.request import urlopen

SHOP = "http://127.0.0.1:${server.address().port}"

def price(order):
    return int(urlopen(f"{SHOP}/price/{order}").read())

def checksum(count):
    return sum(i * i % 7 for i in range(count))

if __name__ == "__main__":
    total = sum(price(order) for order in range(${orders}))
    print(total, checksum(6_000_000))
`;

const line = async (code) => (await find(".view-line", code).innerText()).replace(/\s/g, " ");

test("a line that waits says so, and its hover says for what and how often", async () => {
  fs.writeFileSync(join(project, "job.py"), job(100));
  await find(".explorer-item", "job.py").dblclick();
  await find(".codelens-decoration a", "Profile").click();
  await find(".xterm-rows", /elapsed,\s.*\sof\sCPU:\smostly\swaiting/).waitFor();
  // Until then the hints are the live ones.
  await find(".statusbar-item", /job\.py.* · wall\s*$/).waitFor();
  await until(async () => /\d% waiting$/.test(await line("int(urlopen")), "the hint");
  await until(async () => /\d%$/.test(await line("i * i")), "the hint of the work");
  // Lenses move the lines when they come.
  await find(".codelens-decoration a", /total.*waiting/).waitFor();
  await find(".view-line", "int(urlopen").click({ position: { x: 110, y: 8 } });
  await palette("Show or Focus Hover");
  const hover = await find(".monaco-hover:visible", "Waiting").innerText();
  assert.match(hover, /for the network: \d+ waits of \d\d(\.\d)?ms/);
  await screenshot("vscode-waiting");
  await page.keyboard.press("Escape");
});

test("fewer waits are a gain, though the CPU time is the same", async () => {
  fs.writeFileSync(join(project, "job.py"), job(30));
  await find(".view-line", "range(30)").waitFor();
  await palette("Profhint: Record Again");
  await until(async () => /\(−[67]\d%\)/.test(await line("int(urlopen")), "the gain");
  await find(".statusbar-item", /−\d+% vs the previous run/).waitFor();
  await screenshot("vscode-waiting-gain");
});

test("the table, the flame graph and the strip have a colour for waiting", async () => {
  await page.locator('.activitybar [aria-label^="Profile"]').first().click();
  await (await view("table")).locator(".row.waiting", { hasText: "job.py:6 · waiting" }).waitFor();
  await palette("Profhint: Show Flame Graph");
  const flame = await view("flame");
  await flame.locator('.frame[title^="price"][title*="waiting"]').waitFor();
  await flame.locator(".track i.waiting").first().waitFor();
  assert.ok((await flame.locator(".track i:not(.waiting)").count()) > 0);
  await screenshot("vscode-waiting-flame");
});
