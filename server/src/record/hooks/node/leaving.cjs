// Takes the hooks out of a thread that outlives its recording.
"use strict";

const steps = [];

// Has `step` undo something that was just done.
function onLeaving(step) {
  steps.push(step);
}

function leave() {
  for (const step of steps.splice(0).reverse()) {
    try {
      step();
    } catch {
      // The other steps are still worth taking.
    }
  }
}

// A program that lists or clears its modules must not meet ours. `kept` is still being loaded.
function hideModules(kept) {
  for (const name of Object.keys(require.cache))
    if (name.startsWith(__dirname) && name !== kept) Reflect.deleteProperty(require.cache, name);
}

module.exports = { hideModules, leave, onLeaving };
