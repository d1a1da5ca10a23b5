// Has each thread of this process write a slice when that is due, or when someone asks for it.
//
// A worker of ours interrupts the main thread through the inspector, and that passes the word on to
// the program's workers. The threads share an array, with a cell for each that says whether it is
// profiled, and whether a slice is wanted of it.
"use strict";
const threads = require("worker_threads");
const { leave, onLeaving } = require("./leaving.cjs");

const KEY = "profhint.tick";
const TICK = `process[Symbol.for("${KEY}")]?.()`;
const CELLS = 1024;
const [ABSENT, PROFILED, WANTED] = [0, 1, 2];
// After the threads' cells: whether the clock may interrupt, and whether its last word is unheard.
const [DOOR, UNHEARD] = [CELLS, CELLS + 1];
const [OPEN, IN_USE, CLOSED] = [0, 1, 2];
const PERIOD_MS = 250;
// A thread spends at most one part in this many on writing slices.
const PATIENCE = 50;
// A thread that is blocked in the system cannot answer, and is waited for no longer than this.
const LONGEST_WAIT_MS = 250;

const { bigint } = process.hrtime;
const now = () => Number(bigint() / 1000n) / 1000;
const nap = new Int32Array(new SharedArrayBuffer(4));
let tick = () => {};

// Threads that are running already cannot be given an array, so in a joined process each has its own.
function keepPrivate(folder) {
  exports.shared = { folder, cells: new Int32Array(new SharedArrayBuffer(4 * (CELLS + 2))) };
}

function share(folder) {
  keepPrivate(folder);
  threads.setEnvironmentData(KEY, exports.shared);
}

const isOurWorker = () => threads.workerData?.TICK === TICK;
const isServing = () => Symbol.for(KEY) in process;

function waitUntil(isDone) {
  const end = now() + LONGEST_WAIT_MS;
  while (!isDone() && now() < end) Atomics.wait(nap, 0, 0, 1);
}

// Has these threads write a slice now, or by default all.
function saveThreads(ids = Array.from({ length: CELLS }, (_, id) => id)) {
  const { cells } = exports.shared;
  const ask = (id) => Atomics.compareExchange(cells, id % CELLS, PROFILED, WANTED) !== ABSENT;
  const asked = ids.filter(ask);
  if (asked.length > 0) tick();
  waitUntil(() => asked.every((id) => Atomics.load(cells, id % CELLS) !== WANTED));
}

// A thread that has ended must not be waited for.
function forget(id) {
  Atomics.store(exports.shared.cells, id % CELLS, ABSENT);
}

// Node says "Waiting for the debugger" if it ends while the clock is connected to it.
function undisturbed(action) {
  const { cells } = exports.shared;
  waitUntil(() => Atomics.compareExchange(cells, DOOR, OPEN, CLOSED) !== IN_USE);
  saveThreads();
  try {
    return action();
  } finally {
    Atomics.store(cells, DOOR, OPEN);
  }
}

// The body of our worker, which shares no variable with this file. Another process asks for slices
// by removing this one's mark, and knows that they are written when the mark is back.
function runClock() {
  const fs = require("fs");
  const { Session } = require("inspector");
  const { cells, mark, gate, TICK, CELLS, PERIOD_MS, DOOR, UNHEARD, states } =
    require("worker_threads").workerData;
  const { PROFILED, WANTED, OPEN, IN_USE } = states;
  const isWanted = () => cells.subarray(0, CELLS).includes(WANTED);
  let [due, isAsked] = [performance.now() + PERIOD_MS, false];
  const interrupt = () => {
    if (cells[UNHEARD] || Atomics.compareExchange(cells, DOOR, OPEN, IN_USE) !== OPEN) return;
    const session = new Session();
    Atomics.store(cells, UNHEARD, 1);
    session.connectToMainThread();
    session.post("Runtime.evaluate", { expression: TICK, silent: true }, () => {});
    session.disconnect();
    Atomics.store(cells, DOOR, OPEN);
    due = performance.now() + PERIOD_MS;
  };
  fs.writeFileSync(mark, "");
  const timer = setInterval(() => {
    if (!isAsked && !fs.existsSync(mark)) {
      isAsked = true;
      for (let id = 0; id < CELLS; id++) Atomics.compareExchange(cells, id, PROFILED, WANTED);
    }
    if (isWanted() || performance.now() >= due) {
      interrupt();
    }
    if (isAsked && !isWanted()) {
      if (!fs.existsSync(gate)) clearInterval(timer);
      isAsked = false;
      fs.writeFileSync(mark, "");
    }
  }, 10);
}

function markOf(processId) {
  return `${exports.shared.folder}/node-${processId}`;
}

function startClock(Worker) {
  const { cells, folder } = exports.shared;
  const states = { PROFILED, WANTED, OPEN, IN_USE };
  const constants = { TICK, CELLS, PERIOD_MS, DOOR, UNHEARD, states };
  const workerData = { cells, mark: markOf(process.pid), gate: `${folder}/waiting`, ...constants };
  const options = { eval: true, env: {}, execArgv: [], stdout: true, stderr: true, workerData };
  // Node would announce our worker to the program, on the next tick.
  const { nextTick } = process;
  process.nextTick = () => {};
  try {
    new Worker(`(${runClock})()`, options).on("error", () => {}).unref();
  } finally {
    process.nextTick = nextTick;
  }
}

// Returns a function that passes a tick on to the program's workers. Each first runs `greeting`, if any.
function reachWorkers({ ask, session }, greeting) {
  const sessions = new Set();
  const strangers = new Set();
  const send = (sessionId, params) => {
    const message = JSON.stringify({ id: 1, method: "Runtime.evaluate", params });
    ask("NodeWorker.sendMessageToWorker", { sessionId, message });
  };
  session.on("NodeWorker.attachedToWorker", ({ params: { sessionId } }) => {
    sessions.add(sessionId);
    if (greeting) strangers.add(sessionId);
  });
  session.on("NodeWorker.detachedFromWorker", ({ params }) => sessions.delete(params.sessionId));
  ask("NodeWorker.enable", { waitForDebuggerOnStart: false });
  return () => {
    const { cells } = exports.shared;
    if (!greeting && cells.subarray(1, CELLS).every((cell) => cell === ABSENT)) return;
    for (const sessionId of sessions) {
      const hello = { expression: greeting, includeCommandLineAPI: true, silent: true };
      send(sessionId, strangers.delete(sessionId) ? hello : { expression: TICK });
    }
  };
}

// Puts this thread's slices on the clock.
function serve(slices, Worker, { greeting, onTick } = {}) {
  const { cells } = exports.shared;
  const cell = threads.threadId % CELLS;
  const passOn = threads.isMainThread ? reachWorkers(slices, greeting) : () => {};
  let [due, isBusy, isOver] = [now() + slices.spacing(), false, false];
  tick = (isLast = false) => {
    if (threads.isMainThread) Atomics.store(cells, UNHEARD, 0);
    if (isBusy || isOver) return;
    isBusy = true;
    try {
      onTick?.();
      const started = now();
      // The workers are about to be ended, which must not find them in a tick.
      if (!isLast) passOn();
      if (isLast || started >= due || Atomics.load(cells, cell) === WANTED || !slices.isWanted()) {
        isOver = !slices.save(isLast) || isLast;
        if (isOver && !isLast) leave();
        due = started + Math.max(slices.spacing(), PATIENCE * (now() - started));
        Atomics.store(cells, cell, isOver ? ABSENT : PROFILED);
      }
    } catch {
      // The stack was nearly full. The next tick makes up for this one.
    }
    isBusy = false;
  };
  Object.defineProperty(process, Symbol.for(KEY), { value: () => tick(), configurable: true });
  Atomics.store(cells, cell, PROFILED);
  function saveLast() {
    if (threads.isMainThread) {
      waitUntil(() => Atomics.compareExchange(cells, DOOR, OPEN, CLOSED) !== IN_USE);
      const others = Array.from({ length: CELLS - 1 }, (_, id) => id + 1);
      due = Infinity;
      saveThreads(others);
    }
    tick(true);
  }
  process.on("exit", saveLast);
  onLeaving(() => {
    process.off("exit", saveLast);
    Reflect.deleteProperty(process, Symbol.for(KEY));
  });
  if (threads.isMainThread) startClock(Worker);
  // The workers that are there already must not wait for the first tick.
  if (greeting) passOn();
}

Object.assign(exports, { isOurWorker, isServing, keepPrivate });
Object.assign(exports, { forget, markOf, saveThreads, serve, share, undisturbed, waitUntil });
exports.shared = threads.getEnvironmentData(KEY);
