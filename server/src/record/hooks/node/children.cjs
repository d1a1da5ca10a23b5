// Keeps the hook in the processes and workers that the program starts, and has each write its last
// slice before the program ends it. A function that stands for one of Node's is called `wrapped…`.
"use strict";
const childProcess = require("child_process");
const { existsSync, readFileSync, statSync, unlinkSync } = require("fs");
const path = require("path");
const threads = require("worker_threads");
const clock = require("./clock.cjs");

const HOOK = path.join(__dirname, "profhint.cjs");
const OPTION = `--require "${HOOK.replace(/["\\]/g, "\\$&")}"`;
const SHIMS = path.join(__dirname, "bin");
const { setTimeout: after } = require("timers");
const INSISTING_MS = 200;
const DEADLY = [undefined, "SIGTERM", "SIGKILL", "SIGINT", "SIGHUP", "SIGQUIT", 15, 9, 2, 1, 3];
const LONGEST_SCRIPT = 65536;

// Whatever goes wrong here, the program's own call must go ahead.
function attempt(action, otherwise) {
  try {
    return action();
  } catch {
    return otherwise;
  }
}

function withHook(env, folder) {
  const own = env.NODE_OPTIONS ? ` ${env.NODE_OPTIONS}` : "";
  const options = own.includes("profhint.cjs") ? env.NODE_OPTIONS : OPTION + own;
  return { ...env, NODE_OPTIONS: options, PROFHINT_RECORDING: env.PROFHINT_RECORDING ?? folder };
}

// Whether a shell's command, or a shell script that it names, has its own use for NODE_OPTIONS.
function mayReplaceOptions(words, folder) {
  const isScriptThatDoes = (name) => {
    const file = path.resolve(folder ?? ".", name);
    const stats = statSync(file);
    if (!stats.isFile() || stats.size > LONGEST_SCRIPT) return false;
    const text = readFileSync(file, "latin1");
    return (name.endsWith(".sh") || /^#!.*sh\b/.test(text)) && text.includes("NODE_OPTIONS");
  };
  const names = words.flatMap((word) => word.split(" ")).slice(0, 16);
  const paths = names.filter((name) => name.endsWith(".sh") || name.startsWith("./"));
  return (
    words.some((word) => word.includes("NODE_OPTIONS=")) ||
    paths.some((name) => attempt(() => isScriptThatDoes(name), false))
  );
}

// The variables for a child. Those of a program that is not Node, and was given none for Node, stay.
function childEnv(env, words, options, folder) {
  const isConfined = words.some((word) => /^--(experimental-)?permission$/.test(word));
  // Such a child could not read the hook, and Node would then refuse to start.
  if (isConfined || (options.uid ?? process.getuid?.()) !== process.getuid?.()) {
    const rest = env.NODE_OPTIONS?.replace(OPTION, "").trim();
    return rest === undefined ? env : { ...env, NODE_OPTIONS: rest };
  }
  const [program] = words[0].split(" ");
  const isNode = words[0] === process.execPath || /^node(\.exe)?$/.test(path.basename(program));
  const needsHook = !env.NODE_OPTIONS?.includes("profhint.cjs") || !env.PROFHINT_RECORDING;
  if (needsHook && (isNode || env.NODE_OPTIONS !== undefined)) env = withHook(env, folder);
  if (path.sep === "/" && env.PATH && mayReplaceOptions(words, options.cwd))
    env = { ...env, PATH: `${SHIMS}:${env.PATH}` };
  return env;
}

function followProcesses(folder) {
  const { spawn } = childProcess.ChildProcess.prototype;
  childProcess.ChildProcess.prototype.spawn = function wrappedSpawn(options) {
    const adjusted = attempt(() => {
      const split = (pair) => [pair.split("=", 1)[0], pair.slice(pair.indexOf("=") + 1)];
      const env = Object.fromEntries(options.envPairs.map(split));
      const changed = childEnv(env, [options.file, ...options.args.slice(1)], options, folder);
      const envPairs = Object.entries(changed).map((pair) => pair.join("="));
      return changed === env ? options : { ...options, envPairs };
    }, options);
    return spawn.call(this, adjusted);
  };
  for (const name of ["spawnSync", "execSync", "execFileSync"]) {
    const run = childProcess[name];
    childProcess[name] = function wrappedSync(...given) {
      const adjusted = attempt(() => {
        const at = Array.isArray(given[1]) || (given[1] == null && given.length > 2) ? 2 : 1;
        const options = given[at] ?? {};
        const env = options.env ?? process.env;
        const words = [given[0], ...(at === 2 ? (given[1] ?? []) : [])].map(String);
        const changed = childEnv(env, words, options, folder);
        return changed === env ? given : [...given.slice(0, at), { ...options, env: changed }];
      }, given);
      return run.apply(this, adjusted);
    };
  }
}

function followWorkers(folder) {
  threads.Worker = new Proxy(threads.Worker, {
    construct: function wrappedWorker(Worker, [file, options, ...rest], target) {
      const hasOwnEnv = typeof options?.env === "object" && options.env !== null;
      const hooked = () => ({ ...options, env: withHook(options.env, folder) });
      const adjusted = hasOwnEnv ? attempt(hooked, options) : options;
      const worker = Reflect.construct(Worker, [file, adjusted, ...rest], target);
      const { threadId } = worker;
      return worker.once("exit", () => clock.forget(threadId));
    },
  });
}

function saveProcess(id) {
  const mark = clock.markOf(Math.abs(id));
  unlinkSync(mark);
  clock.waitUntil(() => existsSync(mark));
}

function saveBeforeEnding() {
  const { terminate } = threads.Worker.prototype;
  threads.Worker.prototype.terminate = function wrappedTerminate(...given) {
    if (this.threadId > 0) {
      attempt(() => clock.saveThreads([this.threadId]));
      clock.forget(this.threadId);
      attempt(() => insistOnEnd(this));
    }
    return terminate.apply(this, given);
  };
  const killChild = childProcess.ChildProcess.prototype.kill;
  childProcess.ChildProcess.prototype.kill = function wrappedKillChild(signal) {
    const isAlive = this.exitCode === null && this.signalCode === null;
    if (isAlive && DEADLY.includes(signal)) attempt(() => saveProcess(this.pid));
    return killChild.call(this, signal);
  };
  const { kill } = process;
  process.kill = function wrappedKill(id, signal) {
    const send = () => kill.call(this, id, signal);
    if ([process.pid, -process.pid, 0, -1].includes(Number(id)) && signal !== 0)
      return clock.undisturbed(send);
    if (DEADLY.includes(signal)) attempt(() => saveProcess(id));
    return send();
  };
}

// A worker that is told to end while it answers a tick may lose that word, and spin on for good.
function insistOnEnd(worker) {
  const handle = Object.getOwnPropertySymbols(worker).find((it) => it.description === "kHandle");
  const again = () => worker[handle] && (worker[handle].stopThread(), later());
  const later = () => after(() => attempt(again), INSISTING_MS).unref();
  later();
}

function watch(folder) {
  followProcesses(folder);
  followWorkers(folder);
  saveBeforeEnding();
}

module.exports = { watch };
