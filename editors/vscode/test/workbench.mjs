// Starts real VS Code (code-server) with the packed extension, and drives it in Chromium.

import { execFileSync, spawn } from "node:child_process";
import * as fs from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import { chromium } from "playwright-core";

export const repository = resolve(import.meta.dirname, "../../..");

export async function until(condition, what) {
  for (const deadline = Date.now() + 60_000; !(await condition());) {
    if (Date.now() > deadline) throw new Error(`timed out waiting for ${what}`);
    await new Promise((done) => setTimeout(done, 100));
  }
}

async function freePort() {
  const probe = createServer();
  await new Promise((done) => probe.listen(0, "127.0.0.1", done));
  const { port } = probe.address();
  await new Promise((done) => probe.close(done));
  return port;
}

export function launchBrowser() {
  return chromium.launch({
    executablePath: execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim(),
    args: [
      "--disable-gpu",
      "--disable-quic",
      "--no-first-run",
      "--disable-sync",
      "--disable-background-networking",
      "--disable-component-update",
    ],
  });
}

export async function startWorkbench({ profile = true, prepare } = {}) {
  const scratch = fs.mkdtempSync(join(tmpdir(), "profhint-"));
  const project = join(scratch, "demo");
  fs.cpSync(join(repository, "fixtures/src/c"), join(project, "src/c"), { recursive: true });
  if (profile)
    fs.copyFileSync(
      join(repository, "fixtures/profiles/callgrind/c.callgrind"),
      join(project, "callgrind.out.4242"),
    );
  // A workspace must not be able to choose the server.
  fs.mkdirSync(join(project, ".vscode"));
  fs.writeFileSync(join(project, ".vscode/settings.json"), '{"profhint.serverPath": "/bin/false"}');

  // It may give a workspace file to open, in place of the folder.
  const workspace = prepare?.(project);

  const settingsFile = join(scratch, "data/User/settings.json");
  fs.mkdirSync(join(settingsFile, ".."), { recursive: true });
  const quiet = {
    "workbench.startupEditor": "none",
    "chat.disableAIFeatures": true,
    "editor.minimap.enabled": false,
    "editor.stickyScroll.enabled": false,
    "workbench.secondarySideBar.defaultVisibility": "hidden",
    "files.autoSave": "off",
    // So that a test can read the terminal.
    "terminal.integrated.gpuAcceleration": "off",
  };
  fs.writeFileSync(
    settingsFile,
    JSON.stringify({ ...quiet, "workbench.colorTheme": "Dark Modern" }),
  );

  // code-server needs its own node first on PATH.
  const env = {
    ...process.env,
    PATH: process.env.CODE_SERVER_BIN + delimiter + process.env.PATH,
    HOME: scratch,
    XDG_CACHE_HOME: scratch,
    XDG_DATA_HOME: scratch,
    EXTENSIONS_GALLERY: "{}",
    // A test that is recorded must not take this runner for its own.
    NODE_TEST_CONTEXT: undefined,
  };
  const folders = [
    "--user-data-dir",
    join(scratch, "data"),
    "--extensions-dir",
    join(scratch, "extensions"),
  ];
  const extension = join(repository, `dist/profhint-${process.platform}-${process.arch}.vsix`);
  execFileSync("code-server", [...folders, "--install-extension", extension], { env });
  const installed = fs
    .readdirSync(join(scratch, "extensions"))
    .find((name) => name.startsWith("profhint."));
  const bundledServer = join(scratch, "extensions", installed, "server/profhint");
  const address = `127.0.0.1:${await freePort()}`;
  const offline = [
    "--disable-workspace-trust",
    "--disable-telemetry",
    "--disable-update-check",
    "--disable-proxy",
  ];
  const server = spawn(
    "code-server",
    [...folders, "--bind-addr", address, "--auth", "none", ...offline],
    {
      env,
      detached: true,
      stdio: "ignore",
    },
  );
  process.on("exit", () => {
    process.kill(-server.pid, "SIGKILL");
    fs.rmSync(scratch, { recursive: true, force: true, maxRetries: 5 });
  });
  server.unref();
  await until(() => fetch(`http://${address}/healthz`).catch(() => false), "code-server");

  const browser = await launchBrowser();
  const page = await browser.newPage({ viewport: { width: 1360, height: 680 } });
  page.setDefaultTimeout(60_000);
  await page.route(
    (url) => url.hostname !== "127.0.0.1",
    (route) => route.abort(),
  );
  const payload = JSON.stringify([
    ["openFile", `vscode-remote://${address}${project}/src/c/stats/util.c`],
  ]);
  await page.goto(
    `http://${address}/?${workspace ? `workspace=${workspace}` : `folder=${project}`}&payload=${encodeURIComponent(payload)}`,
  );

  const find = (css, hasText) => page.locator(css, { hasText }).first();
  // VS Code learns by a timer that a list has lost the focus, and until then gives it the arrow keys.
  const choose = async (text) => {
    await find(".quick-input-list .monaco-list-row", text).click();
    await page.evaluate(() => new Promise((done) => setTimeout(done, 20)));
  };
  const palette = async (title) => {
    // A key is lost while the focus passes back to a webview. An open list gets no new commands.
    const open = async () => {
      await page.keyboard.press("F1");
      await page.fill(".quick-input-box input", ">" + title, { timeout: 5000 });
      const listed = find(".quick-input-list .monaco-list-row", title).waitFor({ timeout: 5000 });
      await listed.catch((error) =>
        page.keyboard.press("Escape").then(() => Promise.reject(error)),
      );
      return true;
    };
    await until(() => open().catch(() => false), "the palette");
    await choose(title);
  };
  const screenshot = async (name) => {
    if (!process.env.SCREENSHOTS) return;
    await page.mouse.move(20, 500);
    await page.waitForTimeout(1500);
    await page.screenshot({ path: join(process.env.SCREENSHOTS, `${name}.png`) });
  };
  /** The page of a webview, by the id of its body. */
  const view = async (name) => {
    let found;
    await until(async () => {
      for (const frame of page.frames()) {
        const count = await frame
          .locator(`body#${name}`)
          .count()
          .catch(() => 0);
        if (count > 0) found = frame;
      }
      return found;
    }, `the ${name} view`);
    return found;
  };
  return {
    view,
    project,
    page,
    find,
    choose,
    palette,
    bundledServer,
    screenshot,
    stop: () => browser.close(),
  };
}
