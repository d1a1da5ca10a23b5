// Services: hints while one runs, a click that stops the recording, and a fix under a load.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import * as fs from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { repository, startWorkbench, until } from "./workbench.mjs";

const { project, page, find, palette, screenshot, stop } = await startWorkbench({
  profile: false,
  prepare: (project) => {
    for (const name of ["shop.py", "load.py"])
      fs.copyFileSync(join(repository, "fixtures/services", name), join(project, name));
  },
});
const children = [];
after(() => (children.forEach((child) => child.kill()), stop()));

const python = (...words) => children.push(spawn("python3", words, { cwd: project }));
const line = async (code) => (await find(".view-line", code).innerText()).replace(/\s/g, " ");

async function answer(title, text) {
  await find(".quick-input-title", title).waitFor();
  await page.fill(".quick-input-box input", text);
  await page.keyboard.press("Enter");
}

test("a running process gets hints while it is recorded, until the status is clicked", async () => {
  python("shop.py");
  const ready = join(project, "ready");
  await until(() => fs.existsSync(ready) && fs.readFileSync(ready, "utf8"), "the service");
  python("load.py", "1500");
  await find(".explorer-item", "shop.py").dblclick();
  await find(".view-line", "import threading").click();
  // The terminal will leave room for only a few lines.
  await palette("Go to Line/Column");
  await page.keyboard.type("24\n");
  await find(".statusbar-item", "Ln 24").waitFor();
  for (let row = 0; row < 8; row++) await page.keyboard.press("Control+ArrowDown");
  await palette("Profhint: Record a Running Process");
  await find(".quick-input-title", "Record a running process").waitFor();
  const first = find(".quick-input-list .monaco-list-row", "pid");
  assert.match(await first.innerText(), /shop\.py.*:\d+ · pid/s);
  await screenshot("vscode-processes");
  await first.click();
  await answer("sends it requests", "");
  await until(async () => /\d% waiting$/.test(await line("# query")), "a live hint");
  const status = find(".statusbar-item", /live · .* · \d+s/);
  await status.waitFor();
  await screenshot("vscode-live");
  assert.doesNotMatch(await find(".xterm-rows").innerText(), /Run\s@/);
  await status.click();
  await find(".xterm-rows", /Run\s@\w+/).waitFor();
  await find(".statusbar-item", / · wall\s*$/).waitFor();
  assert.match(await line("# query"), /\d% waiting$/);
  assert.equal(children[0].exitCode, null);
  children.splice(0).forEach((child) => child.kill());
});

test("Record Again remembers the load, and shows what a fix has gained", async () => {
  await palette("Profhint: Record a Service Under Load");
  await answer("starts the service", "python3 shop.py");
  await answer("sends it requests", "python3 load.py 40");
  await find(".statusbar-item", /shop\.py under .* · wall\s*$/).waitFor();
  const file = join(project, "shop.py");
  fs.writeFileSync(file, fs.readFileSync(file, "utf8").replace("sleep(0.03)", "sleep(0.005)"));
  await find(".view-line", "sleep(0.005)").waitFor();
  await palette("Profhint: Record Again");
  await until(async () => /\(−[78]\d%\)/.test(await line("# query")), "the gain");
  await find(".statusbar-item", /−\d+% vs the previous run/).waitFor();
  await screenshot("vscode-load-gain");
});
