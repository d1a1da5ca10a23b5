// Profiles each Node process and worker, and writes the result beside this file.
// Saved as memory.cjs, it samples allocations instead of time.
"use strict";
const fs = require("fs");
const path = require("path");
const { Session } = require("inspector");
const { Worker, isMainThread, threadId } = require("worker_threads");

const IS_MEMORY = path.basename(__filename) === "memory.cjs";
const OWN_URL = require("url").pathToFileURL(__filename).href;
const MICROSECONDS_A_SAMPLE = 500;
const BYTES_A_SAMPLE = 16384;
const PATIENCE_MS = 30000;
const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"];
// These only start the user's program.
const STARTERS =
  /[\\/](np[mx]-cli\.js|yarn[\d.-]*\.c?js|pnp[mx]\.[cm]?js|tsx[\\/]dist[\\/]cli\.mjs)$/;

const session = new Session();
const scripts = new Map();
const hasHeard = new Int32Array(new SharedArrayBuffer(4));
let serial = 0;
let isRunning = false;

// A session on its own thread answers at once.
function ask(method, parameters) {
  let answer;
  session.post(method, parameters, (_, result) => (answer = result));
  return answer;
}

function waitAtGate() {
  const ticket = path.join(__dirname, "waiting", String(process.pid));
  const end = Date.now() + PATIENCE_MS;
  fs.writeFileSync(ticket, "");
  while (fs.existsSync(ticket) && Date.now() < end)
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 2);
}

function start() {
  isRunning = true;
  if (IS_MEMORY) {
    // The heap sampler forgets the name of a script that has been collected.
    listScripts();
    ask("HeapProfiler.startSampling", {
      samplingInterval: BYTES_A_SAMPLE,
      includeObjectsCollectedByMajorGC: true,
      includeObjectsCollectedByMinorGC: true,
    });
  } else {
    ask("Profiler.enable");
    ask("Profiler.setSamplingInterval", { interval: MICROSECONDS_A_SAMPLE });
    ask("Profiler.start");
  }
}

// Every node of a profile, with what this file cost made idle or nothing.
function withoutUs(profile) {
  const byId = new Map(profile.nodes?.map((node) => [node.id, node]));
  const all = [[profile.head ?? profile.nodes[0], false]];
  for (const [node, isBelowUs] of all) {
    const isOurs = isBelowUs || node.callFrame.url === OWN_URL;
    for (const child of node.children ?? []) all.push([byId.get(child) ?? child, isOurs]);
    if (isOurs) node.callFrame = { functionName: "(idle)", url: "", lineNumber: -1 };
  }
  return all.map(([node]) => node);
}

function listScripts() {
  ask("Debugger.enable");
  ask("Debugger.setSkipAllPauses", { skip: true });
}

// The scripts that carry their source map, as V8 got them. They may be in no file.
function scriptsOf(nodes) {
  const ids = new Set(nodes.map((node) => node.callFrame.scriptId));
  listScripts();
  for (const { callFrame } of nodes) callFrame.url ||= scripts.get(callFrame.scriptId)?.url ?? "";
  const wanted = [...scripts.values()].filter(
    ({ scriptId, url, sourceMapURL }) =>
      ids.has(scriptId) && sourceMapURL?.startsWith("data:") && !url.includes("node_modules"),
  );
  const texts = wanted.map(({ scriptId, url }) => [
    url,
    ask("Debugger.getScriptSource", { scriptId })?.scriptSource ?? "",
  ]);
  ask("Debugger.disable");
  return Object.fromEntries(texts);
}

function write(folder, name, value) {
  const draft = path.join(__dirname, name);
  fs.writeFileSync(draft, JSON.stringify(value));
  fs.renameSync(draft, path.join(__dirname, folder, name));
}

function save() {
  if (!isRunning) return;
  isRunning = false;
  try {
    const { profile } = ask(IS_MEMORY ? "HeapProfiler.stopSampling" : "Profiler.stop");
    const name = `CPU.0.0.${process.pid}.${threadId}.${serial++}`;
    write("scripts", `${name}.json`, scriptsOf(withoutUs(profile)));
    write("profiles", `${name}.cpuprofile`, profile);
  } catch {
    // The recording is over, and this process has outlived it.
  }
}

// Ours runs first and is then gone, since some listeners act only if they are alone.
function saveOn(signal) {
  process.prependOnceListener(signal, () => {
    Atomics.store(hasHeard, 0, 1);
    save();
    if (process.listenerCount(signal) === 0) return process.kill(process.pid, signal);
    start();
    setImmediate(saveOn, signal).unref();
  });
}

// Runs in a worker. If the main thread does not hear a signal, it is interrupted and ended.
function watch() {
  const fs = require("fs");
  const { note, key, hasHeard } = require("worker_threads").workerData;
  const intervene = () => {
    if (Atomics.load(hasHeard, 0)) return;
    const session = new (require("inspector").Session)();
    const signal = fs.readFileSync(note, "utf8");
    const expression = `process[Symbol.for("${key}")](${JSON.stringify(signal)})`;
    session.connectToMainThread();
    session.post("Runtime.evaluate", { expression }, (_, answer) => {
      session.disconnect();
      if (answer?.result.value) setTimeout(() => process.kill(process.pid, signal), 20);
    });
  };
  let looks = 0;
  setInterval(() => fs.existsSync(note) && ++looks === 2 && intervene(), 100);
}

// A listener keeps a signal from ending the process, and never runs while a script is busy. So
// profhint leaves a note of the signal for a worker.
function endEvenIfBusy() {
  const workerData = { note: path.join(__dirname, "signal"), key: "profhint.giveWay", hasHeard };
  const giveWay = (signal) => {
    if (process.listenerCount(signal) > 1) return false;
    save();
    process.removeAllListeners(signal);
    return true;
  };
  Object.defineProperty(process, Symbol.for(workerData.key), { value: giveWay });
  const worker = new Worker(`(${watch})()`, { eval: true, env: {}, execArgv: [], workerData });
  worker.on("error", () => {}).unref();
}

function isStarter() {
  const script = process.argv[1] ?? "";
  return fs.existsSync(script) && STARTERS.test(fs.realpathSync(script));
}

if (!isStarter() && fs.existsSync(path.join(__dirname, "waiting"))) {
  if (isMainThread) {
    waitAtGate();
    SIGNALS.forEach(saveOn);
    endEvenIfBusy();
  }
  session.connect();
  session.on("Debugger.scriptParsed", ({ params }) => scripts.set(params.scriptId, params));
  process.on("exit", save);
  start();
}
