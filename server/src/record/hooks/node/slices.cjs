// Runs V8's profiler in this thread, and writes what it has gathered whenever it is asked.
//
// `save` may run in the middle of any statement of the program. So it uses nothing that the program
// may have replaced, and nothing that has hidden state, such as `stat`, a Buffer or a RegExp.
"use strict";
const { closeSync, existsSync, openSync, renameSync, writeSync } = require("fs");
const inspector = require("inspector");
const { threadId } = require("worker_threads");

const { stringify } = JSON;
const now = process.hrtime.bigint;
const OWN_URLS = require("url").pathToFileURL(__dirname).href;
const MICROSECONDS_A_SAMPLE = 1000;
const MICROSECONDS_A_LIGHT_SAMPLE = 3000;
const BYTES_A_SAMPLE = 16384;
// The profile that is kept open gathers samples too, so it is begun anew after this many slices.
const SLICES_A_KEEPER = 1000;
// With no such profile, a loop that runs across two slices is charged to the line that called it.
const SPACING_WITHOUT_KEEPER_MS = 10000;

const session = new inspector.Session();
const scripts = new Map();
const seenScripts = new Set();
// A process that has replaced itself, or has an earlier one's id, must not take that one's names.
const birth = now() / 1000n;
let folder = "";
let isMemory = false;
let hasKeeper = false;
let serial = 0;
let takeAwaits = () => undefined;

// A session on its own thread answers at once.
function ask(method, parameters) {
  let answer;
  session.post(method, parameters, (_, result) => (answer = result));
  return answer;
}

function begin() {
  if (!isMemory) return ask("Profiler.start");
  return ask("HeapProfiler.startSampling", {
    samplingInterval: BYTES_A_SAMPLE,
    includeObjectsCollectedByMajorGC: true,
    includeObjectsCollectedByMinorGC: true,
  });
}

// When its last profile ends, V8 forgets all code: the next start is slow, and a function that is
// running has no name. So another profile stays open beside the slices.
function renewKeeper() {
  inspector.console.profile(`profhint ${serial}`);
  if (serial > 0) inspector.console.profileEnd(`profhint ${serial - SLICES_A_KEEPER}`);
}

function listScripts() {
  ask("Debugger.enable");
  ask("Debugger.setSkipAllPauses", { skip: true });
}

// Every node of a profile, with what these hooks cost made idle. This code is cold and a profile may
// be large, so only the nodes below the hooks are walked.
function withoutUs(profile) {
  const all = profile.nodes ?? [profile.head];
  if (!profile.nodes) for (const node of all) all.push(...node.children);
  const ours = all.filter((node) => node.callFrame.url.startsWith(OWN_URLS));
  // What a wrapper of ours calls is the program's own work.
  const hidden = ours.filter((node) => !node.callFrame.functionName.startsWith("wrapped"));
  for (const node of ours) node.callFrame.url = "node:profhint";
  const byId = [];
  if (hidden.length > 0) for (const node of all) byId[node.id] = node;
  for (const node of hidden) {
    for (const child of node.children ?? []) hidden.push(byId[child] ?? child);
    node.callFrame = { functionName: "(idle)", url: "", lineNumber: -1 };
  }
  return all;
}

function mayBeTranspiled({ url }) {
  return url !== "" && !url.startsWith("node:") && !url.includes("node_modules");
}

// The new scripts that carry their source map, as V8 got them. They may be in no file.
function newScripts(frames) {
  const fresh = frames.filter(
    (frame) => mayBeTranspiled(frame) && !seenScripts.has(frame.scriptId),
  );
  if (fresh.length === 0) return [];
  if (!isMemory) listScripts();
  const texts = [];
  for (const { scriptId } of fresh) seenScripts.add(scriptId);
  for (const script of scripts.values()) {
    if (script.isTaken) continue;
    script.isTaken = true;
    seenScripts.add(script.scriptId);
    if (mayBeTranspiled(script) && script.hasMap) {
      const source = ask("Debugger.getScriptSource", { scriptId: script.scriptId });
      texts.push([script.url, source?.scriptSource ?? ""]);
    }
  }
  if (!isMemory) ask("Debugger.disable");
  return texts;
}

function write(kind, name, value) {
  const draft = `${folder}/${name}`;
  const file = openSync(draft, "w");
  try {
    const text = stringify(value);
    if (writeSync(file, text) < text.length) throw new Error("a write was cut short");
  } finally {
    closeSync(file);
  }
  renameSync(draft, `${folder}/${kind}/${name}`);
}

function report(error) {
  try {
    closeSync(openSync(`${folder}/failures/${error.code ?? error.name}`, "w"));
  } catch {
    // The recording is over.
  }
}

// Whether the program may be a service, whose throughput must not suffer.
function isLight() {
  return existsSync(`${folder}/light`);
}

function isWanted() {
  return existsSync(`${folder}/waiting`);
}

// Says whether the recording still wants more.
function save(isLast) {
  if (!isWanted()) {
    session.disconnect();
    return false;
  }
  try {
    const { profile } = ask(isMemory ? "HeapProfiler.stopSampling" : "Profiler.stop") ?? {};
    if (!isLast) begin();
    if (!profile) return true;
    const name = `CPU.0.${birth}.${process.pid}.${threadId}.${serial++}`;
    if (hasKeeper && serial % SLICES_A_KEEPER === 0) renewKeeper();
    const frames = withoutUs(profile).map((node) => node.callFrame);
    for (const frame of frames) frame.url ||= scripts.get(frame.scriptId)?.url ?? "";
    const texts = newScripts(frames);
    if (texts.length > 0) write("scripts", `${name}.json`, Object.fromEntries(texts));
    write("profiles", `${name}.cpuprofile`, profile);
    const awaits = takeAwaits(isLast);
    if (awaits) write("awaits", `${name}.awaits`, awaits);
  } catch (error) {
    report(error);
  }
  return true;
}

function start(recording) {
  folder = recording;
  isMemory = existsSync(`${folder}/memory`);
  session.connect();
  session.on("Debugger.scriptParsed", ({ params: { scriptId, url, sourceMapURL } }) => {
    const hasMap = sourceMapURL?.startsWith("data:");
    if (!scripts.has(scriptId)) scripts.set(scriptId, { scriptId, url, hasMap, isTaken: false });
  });
  if (isMemory) {
    // The heap sampler forgets the name of a script that has been collected.
    listScripts();
  } else {
    ask("Profiler.enable");
    const interval = isLight() ? MICROSECONDS_A_LIGHT_SAMPLE : MICROSECONDS_A_SAMPLE;
    ask("Profiler.setSamplingInterval", { interval });
    // Node's own sessions print a complaint when they hear of a profile that they did not start.
    const flags = `${process.execArgv} ${process.env.NODE_OPTIONS}`;
    hasKeeper = !process.env.NODE_V8_COVERAGE && !/--cpu-prof|test-coverage/.test(flags);
    if (hasKeeper) renewKeeper();
  }
  begin();
}

// V8 does not tell a new profiler of the code that it has compiled for a running loop, so that loop's
// time would go to its caller. A breakpoint on a built-in function makes it compile all code anew.
function recompile() {
  const { objectId } = ask("Runtime.evaluate", { expression: "Symbol.keyFor" }).result;
  listScripts();
  ask("Debugger.setBreakpointOnFunctionCall", { objectId });
  ask("Debugger.disable");
}

// The least time from one slice to the next, unless someone asks for it.
function spacing() {
  return isMemory || hasKeeper ? 0 : SPACING_WITHOUT_KEEPER_MS;
}

// Has what `take` returns be written with each slice.
function addAwaits(take) {
  takeAwaits = take;
}

module.exports = { addAwaits, ask, isLight, isWanted, recompile, save, session, spacing, start };
