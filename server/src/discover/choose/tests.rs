//! A recording is `name@second`. Its name says what reading it gives.

use std::time::UNIX_EPOCH;

use super::*;
use crate::discover::Stamp;

const NOW: u64 = 100;

fn at(second: u64) -> SystemTime {
    UNIX_EPOCH + Duration::from_secs(second)
}

fn files(text: &str) -> ProfileFiles {
    let (name, second) = text.split_once('@').unwrap();
    let written = at(second.parse().unwrap());
    let format = Some(if name.ends_with(".perf") {
        "perf"
    } else {
        "callgrind"
    });
    let files = vec![(
        name.into(),
        Stamp {
            modified: written,
            size: 1,
        },
    )];
    ProfileFiles {
        ending: None,
        files,
        name: name.to_owned(),
        format,
        command: None,
        written,
    }
}

fn server(search: Search, shown: Option<(&ProfileFiles, OnDisk)>) -> Situation<'_> {
    let shown = shown.map(|(files, on_disk)| Shown {
        files,
        on_disk,
        rank: match files.name.as_str() {
            "cut" => Rank::CutShort,
            "foreign" => Rank::Foreign,
            _ => Rank::Best,
        },
        is_chosen: false,
    });
    Situation {
        rest: Duration::from_secs(1),
        search,
        shown,
        ..Situation::at_once(at(NOW))
    }
}

#[track_caller]
fn check(situation: Situation, folder: &str, wanted: &str) {
    let decision = choose(situation, folder.split_whitespace().map(files), |files| {
        let why = |code: Code| code.warning(format!("{} is {code}", files.name));
        match files.name.as_str() {
            "cut" => Ok(Verdict::SecondBest((), why(Code::CutShort))),
            "foreign" => Ok(Verdict::SecondBest((), why(Code::ForeignProfile))),
            "empty" => Err(why(Code::NoCost)),
            "broken" => Err(Code::Unreadable.error("broken is damaged")),
            "changing" => Err(files.changed_while_read()),
            "unread" => panic!("there was no need to read this one"),
            _ => Ok(Verdict::Best(())),
        }
    });
    let outcome = match decision.outcome {
        Outcome::Keep => "keep".to_owned(),
        Outcome::Show(files, ()) => format!("show {}", files.name),
        Outcome::Clear => "clear".to_owned(),
    };
    let search = match decision.search {
        Search::Missing { since } => format!("Missing for {:?}", situation.age(since)),
        search => format!("{search:?}"),
    };
    let rejection = decision
        .rejection
        .map(|error| format!(": {error}"))
        .unwrap_or_default();
    assert_eq!(format!("{outcome}, {search}{rejection}"), wanted);
}

#[test]
fn the_newest_whole_recording_with_cost_wins() {
    let command = Situation::at_once(at(NOW));
    check(command, "", "keep, Done");
    check(command, "new@100 unread@1", "show new, Done");
    check(
        command,
        "broken@9 empty@8 old@1",
        "show old, Done: broken is damaged",
    );
    check(command, "cut@9 old@1", "show old, Done: cut is cut-short");
    check(command, "empty@9", "keep, Done: empty is no-cost");
}

#[test]
fn any_number_of_bad_files_cannot_hide_a_good_one() {
    let folder = "broken@9 ".repeat(500) + "old@1";
    check(
        server(Search::First, None),
        &folder,
        "show old, Done: broken is damaged",
    );
}

#[test]
fn one_that_is_cut_short_is_better_than_nothing_but_not_than_the_last_good_one() {
    check(
        server(Search::First, None),
        "cut@9 broken@1",
        "show cut, Done",
    );
    let (good, cut) = (files("good@5"), files("cut@5"));
    let kept = "keep, Done: cut is cut-short";
    check(
        server(Search::Done, Some((&good, OnDisk::Unchanged))),
        "cut@9 good@5",
        kept,
    );
    check(
        server(Search::Done, Some((&cut, OnDisk::Rewritten))),
        "cut@9",
        "show cut, Done",
    );
}

#[test]
fn a_whole_one_beats_one_that_is_cut_short_even_with_nothing_in_the_workspace() {
    let why = "Done: cut is cut-short";
    let first = server(Search::First, None);
    let foreign = files("foreign@5");
    check(first, "cut@9 foreign@5", &format!("show foreign, {why}"));
    let shown = server(Search::Done, Some((&foreign, OnDisk::Unchanged)));
    check(shown, "cut@9 foreign@5", &format!("keep, {why}"));
    check(shown, "foreign@9", "show foreign, Done");
}

#[test]
fn a_file_is_left_alone_until_it_has_rested() {
    check(server(Search::First, None), "unread@100", "keep, First");
    check(
        server(Search::First, None),
        "unread@100 old@1",
        "show old, Again",
    );
    let shown = files("good@5");
    let situation = server(Search::Done, Some((&shown, OnDisk::Unchanged)));
    check(situation, "unread@100 unread@9 good@5", "keep, Again");
    check(situation, "changing@9 good@5", "keep, Again");
    check(
        Situation {
            now: at(101),
            ..situation
        },
        "new@100 good@5",
        "show new, Done",
    );
}

#[test]
fn a_deleted_profile_stays_for_a_moment_in_case_it_is_recorded_again() {
    let shown = files("good@5");
    let gone = |search| server(search, Some((&shown, OnDisk::Gone)));
    let missing = |seconds| {
        gone(Search::Missing {
            since: at(NOW - seconds),
        })
    };
    check(gone(Search::Done), "unread@1", "keep, Missing for 0ns");
    check(missing(2), "unread@1", "keep, Missing for 2s");
    check(missing(2), "good@99 unread@1", "show good, Done");
    check(missing(3), "old@1", "show old, Done");
    check(missing(3), "", "clear, Done");
    check(
        missing(3),
        "broken@99 unread@1",
        "keep, Done: broken is damaged",
    );
}

#[test]
fn a_chosen_profile_outlives_its_file() {
    let files = files("good@5");
    let shown = Some(Shown {
        files: &files,
        on_disk: OnDisk::Gone,
        rank: Rank::Best,
        is_chosen: true,
    });
    for search in [Search::Done, Search::Fresh] {
        check(
            Situation {
                shown,
                ..server(search, None)
            },
            "",
            "keep, Done",
        );
    }
}

#[test]
fn a_profile_that_is_overwritten_with_nothing_stays_and_says_so() {
    let shown = files("good@5");
    let wanted = "keep, Done: good is no longer a profile; has the profiler finished?";
    check(
        server(Search::Done, Some((&shown, OnDisk::Rewritten))),
        "unread@1",
        wanted,
    );
}

#[test]
fn new_settings_load_the_profile_again_or_an_older_one() {
    let shown = files("good@5");
    let fresh = server(Search::Fresh, Some((&shown, OnDisk::Unchanged)));
    check(fresh, "good@5 unread@1", "show good, Done");
    check(fresh, "old@1", "show old, Done");
    check(fresh, "unread@100 good@5", "keep, Fresh");
}

#[test]
fn the_baseline_is_passed_over_unless_it_is_on_screen() {
    let baseline = Some(Path::new("saved"));
    let shown = files("saved@5");
    check(
        Situation {
            baseline,
            ..server(Search::First, None)
        },
        "saved@9 old@1",
        "show old, Done",
    );
    let on_screen = server(Search::Done, Some((&shown, OnDisk::Rewritten)));
    check(
        Situation {
            baseline,
            ..on_screen
        },
        "saved@9 unread@1",
        "show saved, Done",
    );
}
