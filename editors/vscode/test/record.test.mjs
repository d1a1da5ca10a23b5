// First use: a project with no profile, and recording from the view, the palette and a lens.

import assert from "node:assert/strict";
import { execSync } from "node:child_process";
import * as fs from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { startWorkbench, until } from "./workbench.mjs";

/** The Python extension is on no registry that the tests use, so this stands in for its API. */
function addPythonExtension(project) {
  const folder = join(project, "../extensions/ms-python.python-1.0.0");
  const command = { command: "python.setInterpreter", title: "Python: Select Interpreter" };
  const manifest = { publisher: "ms-python", name: "python", version: "1.0.0", main: "main.js" };
  const rest = { engines: { vscode: "^1.80.0" }, contributes: { commands: [command] } };
  const main = `const { commands, Uri } = require("vscode");
    exports.activate = () => {
      commands.registerCommand("${command.command}", () => {});
      const getActiveEnvironmentPath = (uri) => ({ path: uri.fsPath + "/envs/picked/bin/python" });
      const resolveEnvironment = async ({ path }) => ({ executable: { uri: Uri.file(path) } });
      return { environments: { getActiveEnvironmentPath, resolveEnvironment } };
    };`;
  fs.mkdirSync(folder, { recursive: true });
  fs.writeFileSync(join(folder, "package.json"), JSON.stringify({ ...manifest, ...rest }));
  fs.writeFileSync(join(folder, "main.js"), main);
}

const { project, page, find, choose, palette, screenshot, stop } = await startWorkbench({
  profile: false,
  prepare: addPythonExtension,
});
after(stop);

const program = (step) => `volatile long sink;
void squares(void) {
  for (long i = 0; i < 100000; i += ${step}) sink += i * i;
}
void cubes(void) {
  for (long i = 0; i < 50000; i++) sink += i * i * i;
}
int main(void) {
  squares();
  cubes();
}
`;

/** A line with its hint, which is drawn inside it. */
const line = async (code) => (await find(".view-line", code).innerText()).replace(/\s/g, " ");
const waitForHint = (code, hint) => until(async () => hint.test(await line(code)), String(hint));
const terminal = async () => (await find(".xterm-rows:visible").innerText()).replace(/\s/g, " ");
const lastRun = async () => /Run @\w+/.exec(await terminal())?.[0];

/** Returns when the terminal has the summary of a new run. */
async function recorded(start) {
  const old = await lastRun();
  await start();
  await until(async () => ![undefined, old].includes(await lastRun()), "a new run");
  await find(".statusbar-item", /(live|recording) · /).waitFor({ state: "detached" });
}

function build(step) {
  fs.writeFileSync(join(project, "sums.c"), program(step));
  execSync("cc -g sums.c -o sums", { cwd: project });
}

test("with no profile there is only an icon, whose button records a command", async () => {
  build(1);
  await find(".explorer-item", "sums.c").dblclick();
  const icon = page.locator('.activitybar [aria-label^="Profile"]').first();
  await icon.waitFor();
  assert.equal(
    await page
      .locator(".statusbar-item :is(.codicon-flame, .codicon-lightbulb), .notification-toast")
      .count(),
    0,
  );
  await icon.click();
  assert.deepEqual(await page.locator(".pane-header:visible").allInnerTexts(), []);
  assert.equal(await page.locator('[aria-label^="Record Again"]').count(), 0);
  await find(".welcome-view .monaco-button", "Record a Command").click();
  await find(".quick-input-title", "Record a command in demo").waitFor();
  await screenshot("vscode-first-use");
  await page.keyboard.type("--with callgrind ./sums\n");
  await waitForHint("i * i;", /\d%$/);
  await find(".xterm-rows", /Hottest\slines/).waitFor();
});

test("Record Again shows the gain, with no baseline chosen", async () => {
  build(2);
  await palette("Profhint: Record Again");
  await waitForHint("i += 2", /% \(−50%\)$/);
  assert.match(await line("i * i * i"), /\d%$/);
  await find(".statusbar-item", /\.\/sums · Ir · −\d+% vs the previous run/).waitFor();
  await find(".xterm-rows", /Gains/).waitFor();
  await screenshot("vscode-record");
});

const status = (text) => find(".statusbar-item", text).waitFor();

test("Record Again offers a forgotten build, and without it moves no hint", async () => {
  fs.writeFileSync(join(project, "Makefile"), "sums: sums.c\n\tcc -g sums.c -o sums\n");
  fs.writeFileSync(join(project, "sums.c"), `// a\n// b\n// c\n${program(4)}`);
  await find(".view-line", "i += 4").waitFor();
  const again = (choice) =>
    recorded(async () => {
      await palette("Profhint: Record Again");
      await find(".quick-input-title", "sums.c is newer than sums").waitFor();
      await screenshot("vscode-build-offer");
      await choose(choice);
    });
  await again("Record the old build");
  await status(/old build · \.\/sums/);
  assert.match(await terminal(), /is older than sums\.c/);
  await waitForHint("i * i * i", /\d%$/);
  await screenshot("vscode-old-build");
  await again("Build, then record");
  await waitForHint("i += 4", /% \(−50%\)$/);
  assert.match(await line("i * i * i"), /\d%$/);
});

test("a crash is named first, and leaves the last good hints", async () => {
  const hinted = await line("i += 4");
  fs.writeFileSync(join(project, "crash.c"), "int main(void) { *(volatile int *)0 = 1; }\n");
  execSync("cc -g crash.c -o sums && rm crash.c", { cwd: project });
  await recorded(() => palette("Profhint: Record Again"));
  await status(/^\s*last run: SIGSEGV · \.\/sums/);
  assert.match(await terminal(), /The command was killed by SIGSEGV with next to no cost/);
  assert.equal(await line("i += 4"), hinted);
  await find(".pane-body .monaco-list-row", /^SIGSEGV · \.\/sums/).waitFor();
  await screenshot("vscode-crash");
});

test("the lens on a test records that test alone", async () => {
  const loop = "for (let i = 0; i < 5e7; i++) s = (s * 31 + i) % 1000003";
  const body = (name) => `test("${name}", () => {\n  let s = 1;\n  ${loop}; // ${name}\n});\n`;
  const text = `const test = require("node:test");\n${body("it's $(one)")}${body("other")}`;
  fs.writeFileSync(join(project, "sums.test.js"), text);
  await palette("View: Show Explorer");
  await find(".explorer-item", "sums.test.js").dblclick();
  await find(".view-line", "node:test").waitFor();
  await find(".codelens-decoration a", "Profile").click();
  await waitForHint(/\/\/\sit's/, /\d%$/);
  assert.doesNotMatch(await line(/\/\/\sother/), /\d%$/);
  await screenshot("vscode-record-lens");
});

/** An environment whose one package says which environment it is in. */
function makeEnvironment(folder) {
  execSync(`python3 -m venv --without-pip ${folder}`, { cwd: project });
  const lib = join(project, folder, "lib");
  const packages = join(lib, fs.readdirSync(lib)[0], "site-packages");
  fs.writeFileSync(join(packages, "installed.py"), `WHERE = "from-${folder.split("/").at(-1)}"\n`);
}

test("the lens on a Python main runs it in the project's virtualenv", async () => {
  makeEnvironment(".venv");
  const text = `import installed

def squares():
    for i in range(3_000_000):
        i * i % 7 + i * i % 11 + i * i % 13

if __name__ == "__main__":
    squares()
    print(installed.WHERE)
`;
  fs.writeFileSync(join(project, "job.py"), text);
  await find(".explorer-item", "job.py").dblclick();
  await find(".view-line", "installed").waitFor();
  await recorded(() => find(".codelens-decoration a", "Profile").click());
  await waitForHint(/%\s13/, /13\s*\d\d\.\d%$/);
  await screenshot("vscode-record-python");
  assert.match(
    await terminal(),
    /recording with py-spy: \.venv\/bin\/python3 job\.py.*from-\.venv/s,
  );
});

test("the interpreter of the settings comes first, and the Python extension's before that", async () => {
  makeEnvironment("envs/set");
  const settings = { "python.defaultInterpreterPath": "${workspaceFolder}/envs/set/bin/python" };
  fs.writeFileSync(join(project, ".vscode/settings.json"), JSON.stringify(settings));
  const runsIn = (name) =>
    until(async () => {
      await recorded(() => palette("Profhint: Record Again"));
      return (await terminal()).includes(`from-${name}`);
    }, name);
  await runsIn("set");
  makeEnvironment("envs/picked");
  await palette("Python: Select Interpreter");
  await runsIn("picked");
});
