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
    save();
    if (process.listenerCount(signal) === 0) return process.kill(process.pid, signal);
    start();
    setImmediate(saveOn, signal).unref();
  });
}

// A listener keeps a signal from ending the process, and never runs while a script is busy. So
// profhint leaves a note of the signal, and a worker that finds it interrupts the script.
function endEvenIfBusy() {
  const key = "profhint.end";
  const end = (signal) => {
    if (process.listenerCount(signal) > 1 || serial > 0) return;
    save();
    process.removeAllListeners(signal);
    process.kill(process.pid, signal);
  };
  Object.defineProperty(process, Symbol.for(key), { value: end });
  const watch = (note, key) => {
    const timer = setInterval(() => {
      const fs = require("fs");
      if (!fs.existsSync(note)) return;
      const session = new (require("inspector").Session)();
      const signal = JSON.stringify(fs.readFileSync(note, "utf8"));
      const expression = `process[Symbol.for("${key}")](${signal})`;
      clearInterval(timer);
      session.connectToMainThread();
      session.post("Runtime.evaluate", { expression });
      setTimeout(() => session.disconnect(), 1000);
    }, 100);
  };
  const values = [path.join(__dirname, "signal"), key].map((value) => JSON.stringify(value));
  const worker = new Worker(`(${watch})(${values})`, { eval: true, env: {}, execArgv: [] });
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
