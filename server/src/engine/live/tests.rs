//! A follower on a real folder, with no thread and with a clock that moves only when told to.

use std::cell::Cell;
use std::rc::Rc;
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

use serde_json::json;

use super::publisher::Publisher;
use super::*;
use crate::testing::Folder;

struct Fixture {
    folder: Folder,
    follower: Follower,
    now: Rc<Cell<SystemTime>>,
    problems: Arc<Mutex<Vec<String>>>,
}

fn profile(cost: u32) -> String {
    format!("events: Ir Dr\nfn=f\n1 {cost} 7\n")
}

impl Fixture {
    fn new(files: &[(&str, &str)]) -> Self {
        let folder = Folder::with(files);
        let now = Rc::new(Cell::new(SystemTime::now()));
        let problems = Arc::<Mutex<Vec<String>>>::default();
        let heard = problems.clone();
        let time = now.clone();
        let publisher = Publisher::new(Arc::new(move |event| {
            if let Event::Problem(problem) = event {
                heard.lock().unwrap().push(problem.to_string());
            }
        }));
        let follower = Follower::new(
            folder.root.clone(),
            Vec::new(),
            json!({}),
            publisher,
            Box::new(move || time.get()),
        );
        Self {
            folder,
            follower,
            now,
            problems,
        }
    }

    /// Polls, and describes the snapshot.
    fn shown(&mut self) -> String {
        // The scanner rests between listings of a folder, by the real clock.
        self.follower.engine.discovery = None;
        self.follower.poll();
        self.follower.look_for_profile();
        self.follower.catch_up();
        let Some(snapshot) = self.follower.publisher.state().snapshot.clone() else {
            return "nothing".to_owned();
        };
        let view = snapshot.view();
        let baseline = view
            .baseline_basis
            .map(|whole| format!(" against {whole}"))
            .unwrap_or_default();
        format!("{} {}{baseline}", snapshot.run.name, view.whole())
    }
}

#[test]
fn a_deleted_profile_gives_way_to_an_older_one_after_a_while() {
    let mut fixture = Fixture::new(&[("a.callgrind", &profile(1)), ("b.callgrind", &profile(2))]);
    assert_eq!(fixture.shown(), "b.callgrind 2");
    std::fs::remove_file(fixture.folder.root.join("b.callgrind")).unwrap();
    assert_eq!(fixture.shown(), "b.callgrind 2");
    fixture.now.set(fixture.now.get() + Duration::from_secs(3));
    assert_eq!(fixture.shown(), "a.callgrind 1");
}

#[test]
fn the_previous_run_outlives_its_file() {
    let mut fixture = Fixture::new(&[
        ("profhint.toml", "baseline = 'previous'"),
        ("a.callgrind", &profile(1)),
    ]);
    assert_eq!(fixture.shown(), "a.callgrind 1");
    fixture.folder.write("a.callgrind", &profile(2));
    assert_eq!(fixture.shown(), "a.callgrind 2 against 1");
    fixture.follower.reload();
    assert_eq!(fixture.shown(), "a.callgrind 2 against 1");
}

#[test]
fn a_choice_outranks_a_setting_until_the_setting_changes() {
    let mut fixture = Fixture::new(&[("a.callgrind", &profile(1))]);
    assert_eq!(fixture.shown(), "a.callgrind 1");
    fixture
        .follower
        .choose(Choice::Metric(Some("Dr".into())))
        .unwrap();
    assert_eq!(fixture.shown(), "a.callgrind 7");
    assert!(
        fixture
            .follower
            .choose(Choice::Metric(Some("none such".into())))
            .is_err()
    );
    assert_eq!(fixture.shown(), "a.callgrind 7");
    fixture
        .follower
        .configure(json!({ "metric": "Ir" }), Vec::new());
    assert_eq!(fixture.shown(), "a.callgrind 1");
}

#[test]
fn the_user_hears_once_of_a_bad_file_and_never_of_an_unfinished_one() {
    let mut fixture = Fixture::new(&[
        ("callgrind.out.1", "\u{1}finished\n"),
        ("callgrind.out.2", "\n"),
    ]);
    assert_eq!([fixture.shown(), fixture.shown()], ["nothing", "nothing"]);
    let problems = fixture.problems.lock().unwrap();
    assert!(
        matches!(&problems[..], [only] if only.starts_with("callgrind.out.1: this is not")),
        "{problems:?}"
    );
}

#[test]
fn only_the_runs_on_screen_stay_in_memory() {
    // A run is stored only if it has source.
    let profile = |cost| format!("events: Ir\nfl=a.c\nfn=f\n1 {cost}\n");
    let mut fixture = Fixture::new(&[("a.c", "void f() {}\n")]);
    for cost in [1, 1, 2, 3, 3] {
        fixture.folder.write("a.callgrind", &profile(cost));
        assert_eq!(fixture.shown(), format!("a.callgrind {cost}"));
        assert_eq!(fixture.follower.engine.loader.kept().count(), 1);
    }
    fixture
        .follower
        .choose(Choice::Baseline(BaselineChoice::Previous))
        .unwrap();
    assert_eq!(fixture.shown(), "a.callgrind 3 against 2");
    assert_eq!(fixture.follower.engine.loader.kept().count(), 2);
}
