// Profiles a Node that is already running, and its workers. The inspector loads it into each thread.
"use strict";
const threads = require("worker_threads");
const { hideModules } = require("./leaving.cjs");

// `onTick` closes the port through which the main thread was reached.
function join(folder, onTick) {
  try {
    const clock = require("./clock.cjs");
    if (clock.isOurWorker()) return;
    if (clock.isServing()) throw new Error("another profhint is recording it");
    clock.keepPrivate(folder);
    const slices = require("./slices.cjs");
    slices.start(folder);
    const greeting = `require(${JSON.stringify(__filename)}).join(${JSON.stringify(folder)})`;
    clock.serve(slices, threads.Worker, { greeting, onTick });
    if (require("fs").existsSync(`${folder}/memory`)) return;
    slices.recompile();
    require("./awaits.cjs").watch(slices);
  } finally {
    hideModules();
  }
}

module.exports = { join };
