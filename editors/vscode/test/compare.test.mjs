// "Did my change help?", from the lens and from the palette.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { startWorkbench, until } from "./workbench.mjs";

const job = (pause) => `import time

def fetch(order):
    time.sleep(${pause})
    return order

if __name__ == "__main__":
    print(sum(fetch(order) for order in range(10)))
    time.sleep(0.1)
`;

function prepare(project) {
  fs.writeFileSync(join(project, "job.py"), job(0.03));
  const commit = "git -c user.name=a -c user.email=a@b commit -qm a";
  execFileSync("sh", ["-ec", `git init -q; git add -A; ${commit}; git tag v1`], { cwd: project });
}

const { project, page, find, palette, screenshot, stop } = await startWorkbench({
  profile: false,
  prepare,
});
after(stop);

const line = async (code) => (await find(".view-line", code).innerText()).replace(/\s/g, " ");

async function type(title, text) {
  await find(".quick-input-title", title).waitFor();
  await page.fill(".quick-input-box input", text);
  await page.keyboard.press("Enter");
}

test("a file that has changed gets a lens, which shows the gain on its line", async () => {
  await find(".explorer-item", "job.py").dblclick();
  await find(".codelens-decoration a", "Profile").waitFor();
  assert.equal(await page.locator(".codelens-decoration a", { hasText: "Compare" }).count(), 0);
  fs.writeFileSync(join(project, "job.py"), job(0.01));
  await find(".codelens-decoration a", /Compare\swith\sHEAD/).click();
  await find(".xterm-rows", /Faster\sby\s.*against\sHEAD.*job\.py:4/s).waitFor();
  await until(async () => /waiting \(−\d\d%\)/.test(await line("sleep(0.01)")), "the gain");
  await find(".statusbar-item", /−\d+% vs HEAD/).waitFor();
  await screenshot("vscode-compare");
});

test("Compare with… asks for a revision, and outside a main for a command", async () => {
  await find(".tab", "util.c").click();
  await find(".view-line", "#include").waitFor();
  await palette("Profhint: Compare with…");
  await type("Compare with a branch", "v1");
  await type("Compare a command with v1", "--build 'echo built' -- python3 job.py");
  await find(".statusbar-item", /−\d+% vs v1/).waitFor();
});
