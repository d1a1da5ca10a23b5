// Times the operations that this thread awaits, each with the line of the user's that began it.
//
// profhint gives them the time in which the thread ran no code. Taking a stack is dear, so when
// operations come fast only some are taken, and each stands for those before it. Node's hooks slow
// every promise too, so they are off while the event loop has no idle time to explain.
"use strict";
const { createHook, executionAsyncResource } = require("async_hooks");
const channels = require("diagnostics_channel");
const { performance: clock } = require("perf_hooks");
const { pathToFileURL } = require("url");
const { threadId } = require("worker_threads");
const { onLeaving } = require("./leaving.cjs");

const { bigint } = process.hrtime;
const now = () => Number(bigint());
const { clearInterval: cancel, setInterval: every } = require("timers");
const soon = queueMicrotask;
// Stacks of one cause take at most one part in this many of the time, once an allowance is spent.
const PATIENCE = 40;
const ALLOWANCE_NS = 5e6;
// A stack that seems dearer than this was interrupted, which says nothing of the next.
const DEAREST_NS = 2e5;
const DEPTH = 60;
const SHORTEST_NS = 5e4;
const JOINED_WITHIN_NS = 1e7;
const REVIEW_MS = 50;
const PROMISES_A_REVIEW = 2048;
const LEAST_IDLE = 0.05;
const CAUSES = [
  [/^Timeout$/, "sleep"],
  [/^FSREQ/, "disk"],
  [/^(GETADDRINFOREQ|TCPCONNECT|QUERY)WRAP$/, "network"],
  [/^PROCESSWRAP$/, "process"],
  [/^(?!HTTP|TCP).*REQUEST$/, "events"],
];

const causes = new Map();
const pending = new WeakMap();
let sites = new Map();
// By cause, so that a flood of file operations does not stand for a request among them.
const budgets = new Map();

function callSites() {
  const { prepareStackTrace, stackTraceLimit } = Error;
  try {
    Object.assign(Error, { prepareStackTrace: (_, all) => all, stackTraceLimit: DEPTH });
    return new Error().stack;
  } finally {
    Object.assign(Error, { prepareStackTrace, stackTraceLimit });
  }
}

function isUsers(site) {
  const file = site.getFileName() ?? "node:";
  return !file.startsWith("node:") && !file.startsWith(__dirname) && !file.includes("node_modules");
}

// As V8's profile has it, which gives no line for a call.
function frameOf(site, index) {
  const file = site.getFileName();
  return [
    site.getFunctionName() || "(anonymous)",
    file.startsWith("file:") ? file : pathToFileURL(file).href,
    index === 0 ? site.getLineNumber() : 0,
    site.getEnclosingLineNumber() ?? 1,
    (site.getEnclosingColumnNumber() ?? 1) - 1,
  ];
}

function begin(key, cause) {
  const start = now();
  if (!budgets.has(cause)) budgets.set(cause, { freeAt: 0, skipped: 0 });
  const budget = budgets.get(cause);
  if (start < budget.freeAt) return void budget.skipped++;
  const frames = callSites().filter(isUsers).map(frameOf).reverse();
  if (frames.length > 0) pending.set(key, { cause, frames, start, weight: budget.skipped + 1 });
  const cost = PATIENCE * Math.min(now() - start, DEAREST_NS);
  budget.freeAt = Math.max(budget.freeAt, start - PATIENCE * ALLOWANCE_NS) + cost;
  budget.skipped = 0;
}

function end(key) {
  const operation = pending.get(key);
  if (!operation) return;
  const { cause, frames, start, weight } = operation;
  const [moment, isInterval] = [now(), cause === "sleep" && Boolean(key._repeat)];
  if (isInterval) operation.start = moment;
  else pending.delete(key);
  if (moment - start < SHORTEST_NS || (cause === "sleep" && !key.hasRef())) return;
  const name = `${cause} ${frames}`;
  if (!sites.has(name))
    sites.set(name, { cause, frames, spans: [], count: 0, unfinished: isInterval });
  const site = sites.get(name);
  const [last, time] = [site.spans.at(-1), weight * (moment - start)];
  site.count += weight;
  if (last && Math.abs(start - last[0]) < JOINED_WITHIN_NS && moment - last[1] < JOINED_WITHIN_NS)
    [last[1], last[2]] = [moment, last[2] + time];
  else site.spans.push([start, moment, time]);
}

// A hook that throws ends the process.
function safe(action) {
  return (first, second, third, fourth) => {
    try {
      action(first, second, third, fourth);
    } catch {
      // This operation has no line.
    }
  };
}

function watchResources(isLight) {
  let [promises, reviewed, idle] = [0, clock.now(), 0];
  const review = () => {
    const [moment, allIdle] = [clock.now(), clock.nodeTiming.idleTime];
    if (moment - reviewed < REVIEW_MS / 2) return;
    // From within a hook, Node would stop calling it and yet go on tracking promises.
    if (allIdle - idle < LEAST_IDLE * (moment - reviewed) && (promises > 0 || isLight))
      soon(() => hook.disable());
    else hook.enable();
    [promises, reviewed, idle] = [0, moment, allIdle];
  };
  const init = (_id, type, _trigger, resource) => {
    if (type === "PROMISE") return ++promises % PROMISES_A_REVIEW === 0 && review();
    if (!causes.has(type)) causes.set(type, CAUSES.find(([types]) => types.test(type))?.[1]);
    return causes.get(type) && begin(resource, causes.get(type));
  };
  const hook = createHook({ init: safe(init), before: safe(() => end(executionAsyncResource())) });
  const timer = every(() => ((promises = 0), review()), REVIEW_MS).unref();
  hook.enable();
  // We may be leaving in the middle of anything, so Node's own lists are changed only after that.
  onLeaving(() => soon(() => (cancel(timer), hook.disable())));
}

// Has `note` see each call of a method first.
function precede(owner, name, note) {
  const [original, noted] = [owner[name], safe(note)];
  function wrapped(...values) {
    noted(this, values[0]);
    return original.apply(this, values);
  }
  const before = Object.getOwnPropertyDescriptor(owner, name);
  Object.defineProperty(owner, name, { value: wrapped, writable: true, configurable: true });
  onLeaving(() => {
    if (owner[name] !== wrapped) return;
    if (before) Object.defineProperty(owner, name, before);
    else Reflect.deleteProperty(owner, name);
  });
}

function subscribe(name, listener) {
  channels.subscribe(name, listener);
  onLeaving(() => channels.unsubscribe(name, listener));
}

// A socket that is used again has no new resource, and its old one names the wrong line.
function watchRequests() {
  subscribe(
    "undici:request:create",
    safe(({ request }) => begin(request, "network")),
  );
  for (const ending of ["undici:request:trailers", "undici:request:error"])
    subscribe(
      ending,
      safe(({ request }) => end(request)),
    );
  precede(require("_http_agent").Agent.prototype, "addRequest", (_, request) => {
    begin(request, "network");
    request.once(
      "close",
      safe(() => end(request)),
    );
  });
  // A database's client writes a query, and waits for the next data.
  const { prototype } = require("net").Socket;
  precede(prototype, "_writeGeneric", (socket) => {
    const isClient = socket.remotePort && !socket.server && !socket._httpMessage;
    if (isClient && !pending.has(socket)) begin(socket, "network");
  });
  precede(prototype, "push", end);
}

function take() {
  const taken = [...sites.values()];
  sites = new Map();
  const labels = [
    ["pid", `${process.pid}`],
    ["thread", `${threadId}`],
  ];
  return taken.length > 0 && { labels, sites: taken };
}

function watch(slices) {
  slices.addAwaits(take);
  watchResources(slices.isLight());
  watchRequests();
}

module.exports = { watch };
