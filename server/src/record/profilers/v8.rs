//! The profilers that are built into Node.

use std::path::Path;
use std::sync::Arc;

use anyhow::Result;

use super::profiler::{Joined, Measure, Profiler, Setup};
use super::v8_joining;
use crate::formats::waits::Sampling;
use crate::record::command_line::{PATH_SEPARATOR, stem};
use crate::record::family::Relative;
use crate::record::feed::Feed;
use crate::record::hooks;
use crate::record::runtime::Runtime;
use crate::record::sums::{Sums, files_in};

const HOOK: &str = "profhint.cjs";
/// The folder of a `node` that puts the hook back into `NODE_OPTIONS`, and starts the real one.
const SHIMS: &str = "bin";
const JOINING_HOOK: &str = "joining.cjs";
/// The titles of the processes that only start the user's program.
const STARTERS: [&str; 5] = ["npm", "npx", "yarn", "pnpm", "nodemon"];
const FILES: [(&str, &str); 8] = [
    (JOINING_HOOK, include_str!("../hooks/node/joining.cjs")),
    ("leaving.cjs", include_str!("../hooks/node/leaving.cjs")),
    ("awaits.cjs", include_str!("../hooks/node/awaits.cjs")),
    (HOOK, include_str!("../hooks/node/profhint.cjs")),
    ("children.cjs", include_str!("../hooks/node/children.cjs")),
    ("clock.cjs", include_str!("../hooks/node/clock.cjs")),
    ("slices.cjs", include_str!("../hooks/node/slices.cjs")),
    ("bin/node", include_str!("../hooks/node/node.sh")),
];

/// A hook starts them. `--cpu-prof` would not reach a script that npm starts, would write nothing
/// on Ctrl-C, and would not keep the source maps of what is transpiled on loading.
pub struct V8;

fn ask_for(measure: Measure, folder: &Path) -> Result<()> {
    if measure == Measure::Memory {
        std::fs::create_dir_all(folder.join("memory"))?;
    }
    Ok(())
}

impl Profiler for V8 {
    fn name(&self) -> &'static str {
        "v8"
    }

    fn runtimes(&self) -> &'static [Runtime] {
        &[Runtime::Node]
    }

    fn measures(&self) -> &'static [Measure] {
        &[Measure::Time, Measure::Memory]
    }

    fn sampling(&self, measure: Measure) -> Option<Sampling> {
        measure.if_time(Sampling::by_wall_clock("time"))
    }

    fn sees(&self) -> &'static str {
        "the scripts that Node runs, unless Node's permission model is on"
    }

    fn set_up(&self, mut setup: Setup) -> Result<()> {
        // Node would refuse to read the hook, and so to start.
        let is_confined =
            |word: &str| ["--permission", "--experimental-permission"].contains(&word);
        if setup.line.has_word(is_confined) {
            return Ok(());
        }
        ask_for(setup.measure, setup.folder)?;
        let folder = setup.install(&FILES)?;
        let path = folder
            .join(HOOK)
            .display()
            .to_string()
            .replace('\\', "\\\\");
        let option = format!("--require \"{}\"", path.replace('"', "\\\""));
        setup.line.prepend("NODE_OPTIONS", option, " ");
        // The hook does the same for a script that Node starts.
        if cfg!(unix) && Runtime::named(&setup.line.words[0]) != Some(Runtime::Node) {
            setup
                .line
                .prepend("PATH", folder.join(SHIMS), PATH_SEPARATOR);
        }
        Ok(())
    }

    fn joins(&self) -> bool {
        true
    }

    fn join(
        &self,
        Joined {
            process, measure, ..
        }: Joined,
        sums: &Arc<Sums>,
    ) -> Result<Option<Feed>> {
        let words = process.words();
        let start = words.iter().flat_map(|word| word.split(' ')).take(2);
        let mut names = start.map(|word| stem(word.trim_end_matches(".js").as_ref()));
        if !["node", "nodejs"].contains(&&*stem(process.name().as_ref()))
            || names.any(|it| STARTERS.contains(&&*it))
        {
            return Ok(None);
        }
        ask_for(measure, &sums.folder)?;
        let hook = hooks::install(&FILES, &sums.folder)?.join(JOINING_HOOK);
        v8_joining::join(process, &hook, sums).map(Some)
    }

    fn save(&self, sums: &Sums) {
        let is_mark = |path: &Path| {
            path.file_name()
                .is_some_and(|it| it.to_string_lossy().starts_with(v8_joining::MARK))
        };
        let mut marks = files_in(&sums.folder);
        marks.retain(|path| is_mark(path));
        v8_joining::ask_for_slices(&marks);
    }

    fn overlooks(&self, process: &Relative, _: &Path) -> Option<String> {
        (stem(process.name().as_ref()) == "node"
            && !process.variable("NODE_OPTIONS")?.contains(HOOK))
        .then(|| {
            "a Node process is not recorded, as it was started without our part of NODE_OPTIONS"
                .to_owned()
        })
    }
}
