//! Small programs to record.

use crate::support::Workspace;

/// `total` is hot, on line 4. Its argument is the number of steps, in thousands.
pub const C: &str = "\
volatile long s;
__attribute__((noinline)) void total(long n) {
  for (long i = 0; i < n; i++)
    s = s * 31 % 1000003 + i / (s | 1);
}
int atoi(const char *);
int main(int count, char **words) {
  total(atoi(words[1]) * 1000L);
  return 0;
}
";
pub const BUILD: &str = "cc -g -O1 app.c -o app";

/// Runs its arguments with the system call `CALL` refused, as a container's default policy does.
const DENY: &str = r#"
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>
int main(int count, char **words) {
  struct sock_filter rules[] = {
    BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, CALL, 0, 1),
    BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EACCES),
    BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  };
  struct sock_fprog filter = {4, rules};
  if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) || prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter)) return 9;
  return execvp(words[1], words + 1);
}
"#;

/// samply records only where `kernel.perf_event_paranoid` is at most 1, so perf takes the samples
/// and samply writes them.
pub const SAMPLY_BY_PERF: &str = r#"#!/bin/sh
[ "$1 $2 $4" = "record --save-only --output" ] || exit 2
output=$5 data=$(mktemp); shift 5
perf record -q -N --no-bpf-event -o "$data" -e cpu-clock:u -c 500000 -- "$@" || exit
PATH=${PATH#*:} samply import "$data" --save-only -o "$output" >/dev/null 2>&1; rm "$data"*
"#;

pub fn built() -> Workspace {
    let workspace = Workspace::empty();
    workspace.write("app.c", C).shell(BUILD);
    workspace
}

impl Workspace {
    /// Records, which must succeed, and returns all that was printed.
    pub fn record(&self, arguments: &str) -> String {
        self.shell(&format!("\"$PROFHINT\" record {arguments} 2>&1"))
    }

    /// The name and the place of the last run's hottest line.
    pub fn hottest(&self) -> String {
        let table = self.table("@latest --by line");
        let row = table.rows().next().unwrap();
        let (name, file) = (row["name"].as_str().unwrap(), row["file"].as_str().unwrap());
        format!("{name} {file}:{}", row["line"])
    }

    /// A command that runs its arguments with one system call refused.
    pub fn denying(&self, call: &str) -> &'static str {
        self.write("../deny.c", DENY)
            .shell(&format!("cc -DCALL={call} ../deny.c -o ../deny"));
        "../deny"
    }

    pub fn listing(&self) -> String {
        self.shell("ls -A | LC_ALL=C sort | xargs")
    }
}
