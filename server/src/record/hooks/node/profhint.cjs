// Profiles each Node process and worker. It never throws, and listens to no signal.
//
// A thread can be ended at any moment, so each writes its profile in slices (slices.cjs). One that
// is busy never gets back to its event loop, so a worker of ours interrupts it (clock.cjs). Whoever
// is about to end a thread or a process first has it write its last slice (children.cjs).
"use strict";

// These only start the user's program.
const STARTERS =
  /[\\/](np[mx]-cli\.js|yarn[\d.-]*\.c?js|pnp[mx]\.[cm]?js|corepack\.js|tsx[\\/]dist[\\/]cli\.mjs)$/;

function isStarter(fs) {
  const script = process.argv[1] ?? "";
  return fs.existsSync(script) && STARTERS.test(fs.realpathSync(script));
}

function install() {
  const fs = require("fs");
  const threads = require("worker_threads");
  const clock = require("./clock.cjs");
  const folder = clock.shared?.folder ?? process.env.PROFHINT_RECORDING;
  if (!folder || !fs.existsSync(`${folder}/waiting`)) return;
  if (threads.isMainThread) clock.share(folder);
  const { Worker } = threads;
  require("./children.cjs").watch(folder);
  if (isStarter(fs)) return;
  // This throws in the first process of `node --test`, which has no inspector and runs no test.
  const slices = require("./slices.cjs");
  slices.start(folder);
  clock.serve(slices, Worker);
  if (!fs.existsSync(`${folder}/memory`)) require("./awaits.cjs").watch(slices);
}

try {
  const { hideModules } = require("./leaving.cjs");
  try {
    install();
  } finally {
    hideModules(__filename);
  }
} catch {
  // The program goes on, with no profile.
}
