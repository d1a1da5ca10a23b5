// The optimising loop: record, edit, rebuild, record, and reload the window.

import assert from "node:assert/strict";
import { execSync } from "node:child_process";
import * as fs from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { startWorkbench, until } from "./workbench.mjs";

const { project, page, find, choose, palette, screenshot, stop } = await startWorkbench();
after(stop);

const source = join(project, "loop.cc");
const program = (end) => `#include <numeric>
#include <vector>
std::vector<unsigned> values(2000);
volatile unsigned sink;
static inline unsigned mix(unsigned x) { return x * 2654435761u % 1000003; }
__attribute__((noinline)) void fill() {
  for (unsigned i = 0; i < 2000; i++) values[i] = mix(i);
}
__attribute__((noinline)) unsigned sum() {
  return std::accumulate(values.begin(), ${end}, 0u);
}
int main(int count, char **) {
  for (int i = 0; i < (count > 1 ? 200000 : 300); i++) fill(), sink = sum();
}
`;

/** A line with its hint, which is drawn inside it. */
const line = async (code) => (await find(".view-line", code).innerText()).replace(/\s/g, " ");

async function record(end, command) {
  fs.writeFileSync(source, program(end));
  execSync(`c++ -g -O1 -fno-omit-frame-pointer loop.cc -o app && ${command}`, { cwd: project });
}

/** Leaves a comparison on screen that has been through a rebuild and a reload. */
async function optimise(file, command) {
  await record("values.end()", command);
  await find(".statusbar-item", `${file} ·`).waitFor();
  await find(".explorer-item", "loop.cc").dblclick();
  await until(async () => /\d%/.test(await line("accumulate")), "the first hint");
  await palette("Profhint: Choose Baseline");
  await choose("The previous run");
  await record("values.begin() + 100", command);
  await until(async () => /% \(−\d/.test(await line("accumulate")), "the gain");
  // The old binary and the old profile are both gone by now.
  fs.rmSync(join(project, `${file}.old`), { force: true });
  await page.reload();
  await find(".statusbar-item", new RegExp(`${file} · .* vs the previous ${file}`)).waitFor();
  await find(".explorer-item", "loop.cc").dblclick();
  await until(async () => /% \(−\d/.test(await line("accumulate")), "the gain after a reload");
  assert.doesNotMatch(await line("accumulate"), /stale|\?|~/);
}

test("with --dump-instr=yes, only the optimised line changes", async () => {
  await optimise(
    "callgrind.out",
    "valgrind -q --tool=callgrind --dump-instr=yes --callgrind-out-file=callgrind.out ./app",
  );
  assert.match(await line("mix(i)"), /\d%$/);
  await screenshot("vscode-loop");
});

test("with perf, the lines survive the rebuild", async () => {
  await optimise("perf.data", "perf record -q -N -e cpu-clock -g ./app long");
  assert.match(await line("mix(i)"), /\d%/);
});

test("a stored run is named, and shown, from the list", async () => {
  const oldest = async (action) => {
    await palette("Profhint: Runs");
    await page
      .locator(".quick-input-list .monaco-list-row", { hasText: /app.* Ir/ })
      .nth(1)
      .click();
    await choose(action);
  };
  await oldest("Name it");
  await find(".quick-input-title", "Name of the run").waitFor();
  await page.keyboard.type("slow\n");
  await palette("Profhint: Runs");
  await find(".quick-input-list .monaco-list-row", "slow: ./app").waitFor();
  await screenshot("vscode-runs");
  await choose("slow: ./app");
  await choose("Show it");
  await find(".statusbar-item", /slow · Ir.* · not the newest/).waitFor();
});

test("the newer run is one click away", async () => {
  await find(".statusbar-item", "not the newest").click();
  await choose("Show the newest: perf.data");
  await find(".statusbar-item", "perf.data · CPU").waitFor();
});
