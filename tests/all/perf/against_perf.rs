//! Real recordings give the self costs and stacks of `perf script`, apart from the differences
//! that are explained here.

use super::{Folded, family, folded};
use crate::support::*;

const FRAME_POINTERS: &str = "-fno-omit-frame-pointer";
const RECORD: &str = "perf record -q -o perf.data -N -m 4M";

/// The samples of one event, as perf prints them.
fn perfs_own(workspace: &Workspace, event: &str) -> Folded {
    let text = workspace.shell("perf script --no-inline -F comm,period,event,ip,sym,dso");
    let frame = |row: &str| {
        let (symbol, module) = row.trim().split_once(' ')?.1.rsplit_once(" (")?;
        Some(match module.rsplit('/').next()? {
            "[unknown])" => symbol.to_owned(),
            module => format!("{symbol}({module}"),
        })
    };
    let mut samples = Vec::<(&str, &str, i64, Vec<String>)>::new();
    for row in text.lines().filter(|row| !row.is_empty()) {
        if row.starts_with('\t') {
            samples.last_mut().unwrap().3.push(frame(row).unwrap());
            continue;
        }
        let (header, rest) = row.split_once(": ").unwrap();
        let [process, period, name] = header.split_whitespace().collect::<Vec<_>>()[..] else {
            panic!("{row}");
        };
        samples.push((
            name,
            process,
            period.parse().unwrap(),
            Vec::from_iter(frame(rest)),
        ));
    }
    let mut all = Folded::new();
    for (name, process, period, mut frames) in samples {
        frames.push(process.to_owned());
        frames.reverse();
        if name.starts_with(event) {
            *all.entry(frames.join(";")).or_default() += period;
        }
    }
    all
}

const OWN: [&str; 4] = ["(family)", "(other)", "(first.so)", "(second.so)"];

/// A frame without what we name otherwise on purpose.
fn alike(frame: &str) -> &str {
    match frame.split_once('(') {
        // Without its cache, perf has no symbols in the vdso. It looks a caller up at its return
        // address, which at the dynamic linker's entry is the next symbol's first.
        Some((_, module)) if module == "[vdso])" || module.starts_with("ld-") => module,
        // Its unwinder looks just before that address, even under a signal handler.
        Some(("__restore_rt" | "[unknown]", module)) => module,
        // perf 6.1 has no name for some stubs, and takes others for `_init`.
        Some((name, module)) if name.ends_with("@plt") || name == "_init" => module,
        _ => frame,
    }
}

fn all_alike(stack: &str) -> String {
    stack.split(';').map(alike).collect::<Vec<_>>().join(";")
}

/// The part of a stack for which frame pointers can be trusted.
fn trusted(stack: &str) -> String {
    let frames: Vec<_> = stack.split(';').collect();
    let kernel = frames.iter().position(|frame| frame.contains("[kernel"));
    let innermost = kernel.unwrap_or(frames.len()) - 1;
    let start = if stack.contains("load_elf_binary") {
        // perf keeps the old program's mappings. We drop them once the new one is mapped.
        innermost + 1
    } else if OWN.iter().any(|own| frames[innermost].ends_with(own)) {
        0
    } else {
        // The system's libraries put anything into that register.
        innermost
    };
    all_alike(&frames[start..].join(";"))
}

fn regrouped(costs: &Folded, key: impl Fn(&str) -> String) -> Folded {
    let mut all = Folded::new();
    for (stack, cost) in costs {
        *all.entry(key(stack)).or_default() += cost;
    }
    all
}

#[track_caller]
fn assert_same(ours: &Folded, perfs: &Folded, context: &str) {
    let only = |a: &Folded, b: &Folded| {
        let rows = a.iter().filter(|&(stack, cost)| b.get(stack) != Some(cost));
        rows.map(|row| format!("{row:?}\n")).collect::<String>()
    };
    let (extra, missing) = (only(ours, perfs), only(perfs, ours));
    assert!(
        ours == perfs && !ours.is_empty(),
        "{context}\nours:\n{extra}perf's:\n{missing}"
    );
}

#[test]
fn frame_pointers_give_perfs_stacks_however_the_recording_is_stored() {
    let workspace = family(FRAME_POINTERS);
    for flags in [
        "-g ./family",
        "./family",
        "-g -z ./family",
        "-g -o - ./family > perf.data",
        "-g --threads ./family",
        "-g --threads -z ./family",
        "-g --per-thread ./family",
        "-g --buildid-mmap --sample-cpu --data ./family",
    ] {
        workspace.shell(&format!(
            "rm -rf perf.data; {RECORD} -e cpu-clock -F 999 {flags}"
        ));
        let ours = folded(&workspace, "perf.data");
        let perfs = perfs_own(&workspace, "cpu-clock");
        assert_same(
            &regrouped(&ours, trusted),
            &regrouped(&perfs, trusted),
            flags,
        );
        for function in ["in_first(first.so)", "in_second(second.so)"] {
            assert!(
                ours.keys().any(|stack| stack.ends_with(function)),
                "{flags}"
            );
        }
    }
}

#[test]
fn each_event_of_a_recording_has_perfs_costs() {
    let workspace = family(&format!("{FRAME_POINTERS} -no-pie"));
    for events in [
        "-e cpu-clock -e page-faults/period=1/ --raw-samples -c 1000000",
        "-e '{cpu-clock,page-faults}' -F 999",
        // Only the first is sampled, and its samples hold the other's count.
        "-e '{cpu-clock,page-faults}:S' -F 4000",
    ] {
        workspace.shell(&format!("{RECORD} -g {events} ./family"));
        for event in ["cpu-clock", "page-faults"] {
            let ours = folded(&workspace, &format!("perf.data --metric {event}"));
            let perfs = perfs_own(&workspace, event);
            assert_same(
                &regrouped(&ours, trusted),
                &regrouped(&perfs, trusted),
                events,
            );
        }
    }
}

/// perf's own unwinder gives up in the vdso, and in a program that `exec` started.
#[test]
fn dwarf_stacks_are_whole_and_continue_those_of_perf() {
    let workspace = family("-fomit-frame-pointer");
    for flags in ["", "-z"] {
        workspace.shell(&format!(
            "{RECORD} -e cpu-clock:u -F 499 --call-graph dwarf {flags} ./family"
        ));
        let ours = folded(&workspace, "perf.data");
        assert_eq!(folded(&workspace, "perf.data --threads 1"), ours);
        let perfs = perfs_own(&workspace, "cpu-clock");
        let innermost = |stack: &str| alike(stack.rsplit(';').next().unwrap()).to_owned();
        assert_same(
            &regrouped(&ours, innermost),
            &regrouped(&perfs, innermost),
            flags,
        );

        let whole = regrouped(&ours, all_alike);
        let is_continued = |(stack, _): &(&String, &i64)| {
            let (_, inner) = stack.split_once(';').unwrap();
            let inner = inner.trim_start_matches("[unknown];");
            whole.keys().any(|ours| ours.ends_with(inner))
        };
        let perfs = regrouped(&perfs, all_alike);
        let others: Vec<_> = perfs.iter().filter(|row| !is_continued(row)).collect();
        assert!(others.is_empty(), "{others:#?}\n{whole:#?}");

        let own_frames = |stack: &str| {
            let name = |frame| OWN.iter().find_map(|end| str::strip_suffix(frame, end));
            let names: Vec<_> = stack.split(';').filter_map(name).collect();
            names.join(" ")
        };
        let mut spinning: Vec<_> = (regrouped(&ours, own_frames).into_keys())
            .filter(|stack| stack.contains("in_") || stack.contains("after_exec"))
            .collect();
        spinning.sort();
        let depths = format!("_start main {}in_depths", "descend ".repeat(21));
        let expected = [
            "_start main after_exec",
            &depths,
            "_start main in_child",
            "_start main interrupted handler in_handler",
            "_start main load in_first",
            "_start main load in_second",
            "_start main realigned in_realigned",
            "thread in_thread",
        ];
        assert_eq!(spinning, expected);
        let in_vdso: Vec<_> = ours.keys().filter(|at| at.ends_with("([vdso])")).collect();
        let is_whole = |stack: &&String| own_frames(stack) == "_start main tell_time";
        assert!(
            !in_vdso.is_empty() && in_vdso.iter().all(is_whole),
            "{in_vdso:?}"
        );
    }
}

#[test]
fn a_recording_may_be_piped_in_or_compressed() {
    let workspace = family(FRAME_POINTERS);
    workspace.shell(&format!(
        "{RECORD} -e cpu-clock -g -o - ./other > perf.data; gzip -k perf.data"
    ));
    let plain = folded(&workspace, "perf.data");
    assert_same(&folded(&workspace, "- < perf.data"), &plain, "piped");
    assert_same(&folded(&workspace, "perf.data.gz"), &plain, "gzip");
}
