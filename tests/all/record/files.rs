//! What a recording puts on the disk, and what it says when a profiler or the disk fails.

use super::programs::*;
use crate::support::*;

/// Records with a temporary folder of its own, and prints the most KiB that this ever held.
fn largest_size(workspace: &Workspace, arguments: &str) -> u64 {
    let script = format!(
        "mkdir -p ../tmp; TMPDIR=$PWD/../tmp \"$PROFHINT\" record {arguments} >&2 &
         while kill -0 $! 2>&-; do du -sk ../tmp 2>&- || true; sleep 0.05; done | sort -n | tail -1
         wait $!; test -z \"$(ls -A ../tmp)\""
    );
    let output = workspace.shell(&script);
    output.split('\t').next().unwrap().parse().unwrap()
}

#[test]
fn streams_never_reach_the_disk() {
    let workspace = built();
    assert!(largest_size(&workspace, "./app 100000") < 256);
    let program = "void *malloc(unsigned long), free(void *);\nint main(void) {\n\
                   for (int i = 0; i < 300000; i++) free(malloc(10));\n}\n";
    workspace.write("a.c", program).shell("cc -g a.c -o a");
    assert!(largest_size(&workspace, "--memory ./a") < 256);
    assert_eq!(workspace.table("@latest").row("main")["self"], 3_000_000);
}

#[test]
fn what_has_been_read_of_xdebugs_file_is_given_back() {
    let workspace = Workspace::empty();
    // About 60 MB are written in all.
    let program = "<?php\nfunction f() {}\nfunction g() { for ($i = 0; $i < 9000; $i++) f(); usleep(30000); }\n\
                   for ($i = 0; $i < 100; $i++) g();\n";
    assert!(largest_size(workspace.write("a.php", program), "php a.php") < 30 << 10);
    assert_eq!(workspace.table("@latest").row("f")["calls"], 900_000);
}

#[test]
fn the_folder_is_private_and_goes_even_if_everything_is_killed() {
    let workspace = built();
    let script = r#"mkdir ../tmp; export TMPDIR=$PWD/../tmp; mkfifo up
        "$PROFHINT" record sh -c 'echo $$ >up; exec sleep 99' 2>&- &
        read program <up; stat -c %a ../tmp/*
        all="$! $(cat /proc/$!/task/*/children)"; kill -STOP $all; kill -KILL $all; wait $! || true
        ls ../tmp | wc -l; "$PROFHINT" record ./app 2000 2>&-; ls ../tmp | wc -l"#;
    assert_eq!(workspace.shell(script), "700\n1\n0\n");
}

#[test]
fn if_perf_dies_its_words_are_shown_and_its_samples_kept() {
    let workspace = built();
    let perf = "#!/bin/bash\nPATH=${PATH#*:}\nperf \"$@\" <&0 &\n\
                until [ -e half ]; do sleep 0.05; done; sleep 0.2; kill -KILL $!\n\
                echo 'failed to write perf data' >&2; exit 1\n";
    workspace
        .write("../bin/perf", perf)
        .shell("chmod +x ../bin/perf");
    let script = "PATH=$PWD/../bin:$PATH \"$PROFHINT\" record sh -c './app 30000; touch half; sleep 1; echo done' 2>&1";
    let said = workspace.shell(script);
    assert_holds(&said, "failed to write perf data");
    assert_holds(&said, "done\n");
    assert_eq!(workspace.hottest(), "total app.c:4");
}

#[test]
fn a_jvm_that_is_killed_keeps_what_it_had_flushed() {
    let workspace = Workspace::empty();
    let program = "class A {\npublic static void main(String[] words) throws Exception {\n\
                   long s = 1, end = System.nanoTime() + 2_500_000_000L;\n\
                   while (System.nanoTime() < end) for (long i = 1; i < 1e6; i++) s += (s ^ i) % (i | 3);\n\
                   new ProcessBuilder(\"sh\", \"-c\", \"kill -KILL $PPID #\" + s).start().waitFor();\n}\n}\n";
    workspace.write("A.java", program).shell("javac A.java");
    assert_eq!(
        workspace.shell("\"$PROFHINT\" record java A || echo $?"),
        "137\n"
    );
    assert_holds(workspace.hottest(), " A.java:4");
}
