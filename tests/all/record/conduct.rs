//! One program in each language, which does what the variable `CASE` says:
//!
//! - `report` copies its argument and a line of its input to its outputs, and exits with 7.
//! - `catch` prints the number of each signal that it gets, until the file `stop` exists.
//! - `spin` computes until it is killed.
//! - `leave` runs the shell command in `LEAVE`, which leaves a process behind.
//! - `kill` starts a copy of itself that spins, kills that, and prints the signal that ended it.
//!
//! `catch` and `spin` print `up` when they are ready.

pub const C: &str = r#"#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>
#define IS(name) !strcmp(getenv("CASE"), name)
void note(int number) { dprintf(1, "got %d\n", number); }
int main(int count, char **words) {
  char line[99];
  free(malloc(9));
  if (IS("report")) {
    printf("%s %s", words[1], fgets(line, 99, stdin));
    fputs("complaint\n", stderr);
    return 7;
  }
  if (IS("catch")) {
    signal(SIGINT, note), signal(SIGTERM, note), signal(SIGHUP, note);
    for (dprintf(1, "up\n"); access("stop", F_OK);) usleep(10000);
    return 3;
  }
  if (IS("leave")) return system(getenv("LEAVE"));
  int status, child = IS("kill") ? fork() : 0;
  if (IS("spin")) dprintf(1, "up\n");
  while (!child);
  usleep(400000), kill(child, SIGTERM), wait(&status);
  printf("%d\n", WTERMSIG(status));
}
"#;

pub const PYTHON: &str = r#"import os, signal, subprocess, sys, time
case = os.environ["CASE"]
if case == "report":
    print(sys.argv[1], input())
    print("complaint", file=sys.stderr)
    sys.exit(7)
if case == "catch":
    for number in signal.SIGINT, signal.SIGTERM, signal.SIGHUP:
        signal.signal(number, lambda number, _: os.write(1, b"got %d\n" % number))
    print("up", flush=True)
    while not os.path.exists("stop"): time.sleep(0.01)
    sys.exit(3)
if case == "leave": os.system(os.environ["LEAVE"])
if case == "spin":
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    print("up", flush=True)
    while True: pass
if case == "kill":
    child = subprocess.Popen([sys.executable, __file__], env={**os.environ, "CASE": "spin"}, stdout=subprocess.PIPE)
    child.stdout.readline()
    child.terminate()
    print(-child.wait())
"#;

pub const NODE: &str = r#"const [fs, { execSync, spawn }] = [require("fs"), require("child_process")];
const say = (text) => fs.writeSync(1, text + "\n");
({
  report() {
    say(process.argv[2] + " " + fs.readFileSync(0, "utf8").trim());
    console.error("complaint");
    process.exit(7);
  },
  catch() {
    for (const name of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(name, (_, number) => say("got " + number));
    setInterval(() => fs.existsSync("stop") && process.exit(3), 10);
    say("up");
  },
  leave: () => execSync(process.env.LEAVE),
  spin() { for (say("up"); ; ); },
  kill() {
    const child = spawn(process.execPath, [__filename], { env: { ...process.env, CASE: "spin" } });
    child.stdout.once("data", () => child.kill());
    child.on("exit", (_, name) => say(require("os").constants.signals[name]));
  },
})[process.env.CASE]();
"#;

pub const RUBY: &str = r##"$stdout.sync = true
case ENV["CASE"]
when "report"
  print ARGV[0], " ", $stdin.gets
  warn "complaint"
  exit! 7
when "catch"
  %w[INT TERM HUP].each { |name| trap(name) { |number| puts "got #{number}" } }
  puts "up"
  sleep 0.01 until File.exist?("stop")
  exit 3
when "leave" then system(ENV["LEAVE"])
when "spin"
  trap("INT", "SYSTEM_DEFAULT")
  puts "up"
  loop {}
when "kill"
  child = IO.popen([{ "CASE" => "spin" }, "ruby", __FILE__])
  child.gets
  Process.kill("TERM", child.pid)
  puts Process.wait2(child.pid)[1].termsig
end
"##;

pub const PHP: &str = r#"<?php
switch (getenv("CASE")) {
case "report":
  echo $argv[1], " ", fgets(STDIN);
  fputs(STDERR, "complaint\n");
  exit(7);
case "catch":
  pcntl_async_signals(true);
  foreach ([SIGINT, SIGTERM, SIGHUP] as $number) pcntl_signal($number, fn($number) => print "got $number\n");
  for (print "up\n"; !file_exists("stop");) usleep(10000);
  exit(3);
case "leave": exec(getenv("LEAVE")); break;
case "spin": for (print "up\n";;) md5(str_repeat("a", 99999));
case "kill":
  $child = proc_open([PHP_BINARY, __FILE__], [1 => ["pipe", "w"]], $pipes, null, ["CASE" => "spin"] + getenv());
  fgets($pipes[1]);
  proc_terminate($child);
  echo proc_close($child), "\n";
}
"#;

pub const JAVA: &str = r#"class A {
  public static void main(String[] words) throws Exception {
    switch (System.getenv("CASE")) {
      case "report":
        System.out.println(words[0] + " " + new java.util.Scanner(System.in).nextLine());
        System.err.println("complaint");
        System.exit(7);
      case "catch":
        for (String name : "INT TERM HUP".split(" "))
          sun.misc.Signal.handle(new sun.misc.Signal(name), it -> System.out.println("got " + it.getNumber()));
        for (System.out.println("up"); !new java.io.File("stop").exists();) Thread.sleep(10);
        System.exit(3);
      case "leave":
        System.exit(new ProcessBuilder("sh", "-c", System.getenv("LEAVE")).start().waitFor());
      case "kill":
        var builder = new ProcessBuilder("java", "A");
        builder.environment().put("CASE", "spin");
        var child = builder.start();
        child.getInputStream().read();
        child.destroy();
        System.out.println(child.waitFor() - 128);
        break;
      default:
        for (System.out.println("up"); ; );
    }
  }
}
"#;

/// `go test` gives a test no input, and has words of its own for how that ended.
pub const GO_TEST: &str = r#"package a
import ("fmt"; "os"; "os/exec"; "os/signal"; "syscall"; "testing"; "time")
func TestA(t *testing.T) {
	switch os.Getenv("CASE") {
	case "report":
		fmt.Println("--b c;$d fed")
		os.Exit(7)
	case "catch":
		signals := make(chan os.Signal, 9)
		signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
		go func() { for it := range signals { fmt.Printf("got %d\n", it) } }()
		fmt.Println("up")
		for _, absent := os.Stat("stop"); absent != nil; _, absent = os.Stat("stop") { time.Sleep(1e7) }
	case "leave":
		exec.Command("sh", "-c", os.Getenv("LEAVE")).Run()
	case "spin":
		for fmt.Println("up"); ; {}
	case "kill":
		child := exec.Command(os.Args[0])
		child.Env = append(os.Environ(), "CASE=spin")
		output, _ := child.StdoutPipe()
		child.Start()
		output.Read([]byte{0})
		child.Process.Signal(syscall.SIGTERM)
		child.Wait()
		fmt.Printf("%d\n", child.ProcessState.Sys().(syscall.WaitStatus).Signal())
	}
}
"#;
