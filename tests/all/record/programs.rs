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

    pub fn listing(&self) -> String {
        self.shell("ls -A | LC_ALL=C sort | xargs")
    }
}
