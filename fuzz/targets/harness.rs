//! Reads bytes as one format, and holds what comes out to the first promise.

use std::sync::{Arc, Once};

use profhint::analysis::view::View;
use profhint::analysis::{Analysis, By, Selection};
use profhint::engine::{LoadOptions, Recording};
use profhint::formats::{ReadOptions, Reader, recognise};
use profhint::model::Placed;
use profhint::place::place;
use profhint::render::export::{Naming, callgrind, folded};
use profhint::source::{Effort, Files};
use profhint::store::file;

/// Handing work to another thread takes longer than reading a short input.
fn stay_on_this_thread() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(1);
        pool.use_current_thread().build_global().unwrap();
    });
}

/// Input that has mutated into another format is left to that format's target.
pub fn read(bytes: &[u8], format: &str) {
    stay_on_this_thread();
    if !recognise(Box::new(bytes)).is_some_and(|found| found.format.name.contains(format)) {
        return;
    }
    let mut reader = Reader::new(ReadOptions {
        threads: Some(1),
        ..Default::default()
    });
    // A dump is read only together with the profile that it belongs to.
    if format == "apitrace dump" {
        let replay = "# call no gpu_dura program name\ncall 27 5 0 glClear\n";
        reader
            .read("replay", Box::new(replay.as_bytes()), None)
            .unwrap();
    }
    let Ok(profile) = reader
        .read("input", Box::new(bytes), None)
        .and_then(|()| reader.finish())
    else {
        return;
    };
    let nowhere = LoadOptions {
        root: "/no such folder".into(),
        ..LoadOptions::default()
    };
    check(&Recording::new(profile, nowhere).place(Effort::Full).placed);
}

/// A whole run file, or else its unpacked body, since a mutation never passes the checksum.
pub fn read_run(bytes: &[u8]) {
    stay_on_this_thread();
    let sample = include_bytes!("../../fixtures/stored/version-1/run.profhint");
    let info = file::read_info(&mut &sample[..]).unwrap();
    let whole = file::read(&mut &bytes[..]).ok().map(|(_, run)| run);
    if let Some(run) = whole.or_else(|| file::read_body(bytes, &info)) {
        let nowhere = Files::new("/no such folder".as_ref(), &[]);
        check(&Arc::new(place(
            &run,
            &nowhere,
            &Default::default(),
            Effort::Full,
        )));
    }
}

fn check(placed: &Arc<Placed>) {
    let analysis = Analysis::new(placed, &Selection::default(), None).unwrap();
    for by in [By::Function, By::Line] {
        let (rows, costs) = (analysis.rows(&by).unwrap(), &analysis.costs);
        assert_eq!(
            rows.iter().map(|row| row.now.self_cost).sum::<i64>(),
            costs.whole
        );
        assert!(
            costs.is_signed
                || rows
                    .iter()
                    .all(|row| row.now.self_cost <= row.now.total && row.now.total <= costs.whole)
        );
    }
    View::new(placed, Selection::default(), None).unwrap();
    folded::write(&analysis.costs, &Naming::default(), &mut std::io::sink()).unwrap();
    callgrind::write(&analysis.costs, Default::default(), &mut std::io::sink()).unwrap();
}
