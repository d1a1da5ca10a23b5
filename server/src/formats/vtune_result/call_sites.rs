//! Turns VTune's tree of call sites into stacks.
//!
//! A loop is a frame of its own there, below its function. The function's frame then has the line
//! on which the loop starts, and the loop's has the line that ran. So a loop's frame is dropped,
//! and its function moves to that line.

use anyhow::{Result, ensure};

use super::database::{Database, Key, Rows, Unrecognised};
use crate::languages::language_of;
use crate::model::recorded::{Frame, Function, MAX_DEPTH};
use crate::model::{Name, Recorded, StackId};

/// What VTune takes a function's time for.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Purpose {
    #[default]
    Work,
    Spin,
    Overhead,
    /// One of VTune's hooks, or a mark such as `[Stitch point frame(s)]`. It is no caller.
    Instrument,
}

#[derive(Clone, Copy, Default)]
struct Declared {
    function: Function,
    purpose: Purpose,
}

/// A function as it was compiled at one place, or a loop of one.
#[derive(Clone, Copy, Default)]
struct Instance {
    declared: Declared,
    is_loop: bool,
    is_inlined: bool,
}

#[derive(Clone, Copy, Default)]
struct Location {
    instance: Instance,
    module: Name,
    file: Name,
    line: u32,
}

#[derive(Clone, Copy, Default)]
struct CallSite {
    location: Location,
    parent: Option<Key>,
    /// The call site whose function says what a sample here is spent on.
    deciding: Option<Key>,
}

/// A stack whose last frame a loop may still move.
#[derive(Clone, Copy, Default)]
struct OpenStack {
    callers: StackId,
    last: Option<Location>,
    depth: usize,
}

pub struct CallSites {
    sites: Rows<CallSite>,
    open: Rows<OpenStack>,
    has_functions: bool,
}

impl CallSites {
    pub fn read(database: &Database, profile: &mut Recorded) -> Result<Self> {
        let files = database.rows("dd_source_file", &["path", "name"], |row| {
            profile.names.name(&or_else(row.text(0), row.text(1)))
        })?;
        // VTune gives the frames of Python and Java too.
        let is_script =
            |&file: &Name| language_of(&*profile.names[file]).is_some_and(|it| !it.is_compiled());
        profile.about.native = !files.values().any(is_script);
        let functions = functions(database, &files, profile)?;
        let locations = locations(database, &files, &functions, profile)?;
        let sites = database.rows("dd_callsite", &["code_loc", "parent", "type_cs"], |row| {
            CallSite {
                location: row.follow(0, &locations).copied().unwrap_or_default(),
                parent: row.optional(1),
                deciding: row.optional(2),
            }
        })?;
        Ok(Self {
            sites,
            open: Rows::default(),
            has_functions: !functions.is_empty(),
        })
    }

    /// VTune finds them when it finalises a result.
    pub fn has_functions(&self) -> bool {
        self.has_functions
    }

    pub fn purpose(&self, leaf: Option<Key>) -> Purpose {
        let deciding = || self.sites.get(&self.sites.get(&leaf?)?.deciding?);
        deciding().map_or(Purpose::Work, |site| {
            site.location.instance.declared.purpose
        })
    }

    pub fn stack(&mut self, leaf: Option<Key>, profile: &mut Recorded) -> Result<StackId> {
        let endless = || Unrecognised(format!("a stack has over {MAX_DEPTH} frames"));
        let (mut new, mut next) = (Vec::new(), leaf);
        while let Some(key) = next.filter(|key| !self.open.contains_key(key)) {
            let site = self.sites.get(&key).copied().unwrap_or_default();
            ensure!(new.len() < MAX_DEPTH, endless());
            new.push((key, site.location));
            next = site.parent;
        }
        let mut stack = next.map_or_else(OpenStack::default, |key| self.open[&key]);
        ensure!(stack.depth + new.len() <= MAX_DEPTH, endless());
        for (key, location) in new.into_iter().rev() {
            stack = stack.then(location, profile);
            self.open.insert(key, stack);
        }
        Ok(stack.close(profile))
    }
}

impl OpenStack {
    fn then(self, next: Location, profile: &mut Recorded) -> Self {
        let (callers, last) = match self.last {
            last if next.instance.is_loop => {
                let Location { file, line, .. } = next;
                (
                    self.callers,
                    last.map(|last| Location { file, line, ..last }),
                )
            }
            Some(last) if last.instance.declared.purpose != Purpose::Instrument => {
                (self.close(profile), Some(next))
            }
            _ => (self.callers, Some(next)),
        };
        let depth = self.depth + 1;
        Self {
            callers,
            last,
            depth,
        }
    }

    fn close(self, profile: &mut Recorded) -> StackId {
        let Location {
            instance,
            module,
            file,
            line,
        } = self.last.unwrap_or_default();
        let function = Function {
            module,
            ..instance.declared.function
        };
        let frame = Frame {
            function: profile.functions.intern(function),
            file: if line == 0 { function.file } else { file },
            line,
            address: 0,
            inlined: instance.is_inlined,
            is_resolved: true,
        };
        profile
            .stacks
            .push(self.callers, profile.frames.intern(frame))
    }
}

fn or_else(first: String, second: String) -> String {
    if first.is_empty() { second } else { first }
}

fn line_number(line: Option<i64>) -> u32 {
    line.and_then(|line| line.try_into().ok()).unwrap_or(0)
}

fn functions(
    database: &Database,
    files: &Rows<Name>,
    profile: &mut Recorded,
) -> Result<Rows<Declared>> {
    let purposes = database.rows("dd_function_type", &["name"], |row| match &*row.text(0) {
        "%Sync" => Purpose::Spin,
        "%Overhead" => Purpose::Overhead,
        "%Bogus" | "%Internal" => Purpose::Instrument,
        _ => Purpose::Work,
    })?;
    let columns = ["name", "full_name", "src_file", "src_start", "type"];
    database.rows("dd_function", &columns, |row| {
        let name = or_else(row.text(1), row.text(0));
        // These stand for code with no symbol, and for frames that could not be unwound.
        let is_placeholder = name.starts_with("func@0x") || name.ends_with(" frame(s)]");
        let function = Function {
            name: profile.names.name(if is_placeholder { "" } else { &name }),
            file: row.follow(2, files).copied().unwrap_or_default(),
            line: line_number(row.optional(3)),
            ..Function::default()
        };
        let purpose = row.follow(4, &purposes).copied().unwrap_or_default();
        Declared { function, purpose }
    })
}

fn locations(
    database: &Database,
    files: &Rows<Name>,
    functions: &Rows<Declared>,
    profile: &mut Recorded,
) -> Result<Rows<Location>> {
    let kinds = database.rows("dd_function_instance_type", &["name"], |row| row.text(0))?;
    let instances = database.rows("dd_function_instance", &["function", "type"], |row| {
        let kind = row.follow(1, &kinds).map_or("", String::as_str);
        Instance {
            declared: row.follow(0, functions).copied().unwrap_or_default(),
            is_loop: kind == "%Loop",
            is_inlined: kind == "%Inlined",
        }
    })?;
    let ranges = database.rows("dd_function_range", &["func_inst"], |row| {
        row.follow(0, &instances).copied().unwrap_or_default()
    })?;
    let modules = database.rows("dd_module_file", &["bin_path", "bin_name"], |row| {
        profile.names.name(&or_else(row.text(0), row.text(1)))
    })?;
    let segments = database.rows("dd_module_segment", &["mod_file"], |row| {
        row.follow(0, &modules).copied().unwrap_or_default()
    })?;
    let lines = database.rows("dd_source_location", &["src_file", "line"], |row| {
        let file = row.follow(0, files);
        file.map_or_else(Default::default, |&file| {
            (file, line_number(row.optional(1)))
        })
    })?;
    database.rows(
        "dd_code_location",
        &["func_range", "mod_seg", "src_loc"],
        |row| {
            let (file, line) = row.follow(2, &lines).copied().unwrap_or_default();
            Location {
                instance: row.follow(0, &ranges).copied().unwrap_or_default(),
                module: row.follow(1, &segments).copied().unwrap_or_default(),
                file,
                line,
            }
        },
    )
}
