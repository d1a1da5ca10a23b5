// The page of `export --to html`, in a real browser.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import { launchBrowser, repository } from "./workbench.mjs";

const PLANTED = "</script><img src=x>";
const project = fs.mkdtempSync(join(tmpdir(), "profhint-"));
const source = `def parse():\n    scan()  # ${PLANTED}\n\ndef main():\n    parse()\n    flush()\n`;
const stacks = (cost) =>
  `main (a.py:5);parse (a.py:2) ${cost}\nmain (a.py:6);${PLANTED.replace(" ", "/")} 4000\n`;
fs.writeFileSync(join(project, "a.py"), source);
fs.writeFileSync(join(project, "old.folded"), stacks(12000));
fs.writeFileSync(join(project, "new.folded"), stacks(6000));
execFileSync(
  join(repository, "editors/vscode/server/profhint"),
  "export new.folded --baseline old.folded --to html -o report.html".split(" "),
  { cwd: project, env: { XDG_DATA_HOME: project, XDG_CACHE_HOME: project }, stdio: "pipe" },
);
const browser = await launchBrowser();
after(async () => {
  await browser.close();
  fs.rmSync(project, { recursive: true });
});

for (const [colorScheme, background] of [
  ["light", "rgb(255, 255, 255)"],
  ["dark", "rgb(31, 31, 31)"],
]) {
  test(`a ${colorScheme} page shows the change, loads nothing, and keeps text text`, async () => {
    const page = await browser.newPage({ colorScheme, viewport: { width: 1100, height: 720 } });
    const seen = [];
    page.on("request", (request) => seen.push(request.url()));
    page.on("pageerror", (error) => seen.push(error.message));
    const address = pathToFileURL(join(project, "report.html")).href;
    await page.goto(address);
    const colour = await page.evaluate("getComputedStyle(document.body).backgroundColor");
    assert.equal(colour, background);
    assert.match(await page.innerText("#summary"), /against old\.folded: −38%/);
    assert.match(await page.innerText("#F0L2"), /60\.0% \(−50%.*<\/script><img src=x>/s);
    assert.match(await page.innerText("body"), /Gains\s+60\.0%.*a\.py:2/s);
    if (process.env.SCREENSHOTS)
      await page.screenshot({ path: join(process.env.SCREENSHOTS, `report-${colorScheme}.png`) });
    await page.click('.frame[title^="parse"][title*="−50%"]');
    await page.keyboard.press("Enter");
    assert.match(await page.innerText(".line:target"), /def parse/);
    await page.uncheck("#compared");
    await page.check("#libraries");
    await page.check("#callers");
    await page.locator(".frame", { hasText: "<img" }).waitFor();
    assert.equal(await page.locator("img").count(), 0);
    assert.deepEqual(seen, [address]);
  });
}
