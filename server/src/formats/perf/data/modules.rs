//! The executables, libraries and generated code of a recording.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::SystemTime;

use elsa::sync::FrozenVec;
use rustc_hash::FxHashMap;
use tempfile::TempPath;

use super::dates::Dates;
use super::header::Header;
use super::kernel::{self, KERNEL};
use super::place::ModuleId;
use super::timeline::{Change, Mapping, Owner, Span};
use crate::binaries::{Binaries, Binary, Build, DELETED, FoundBinary};
use crate::model::paths::base_name;
use crate::model::{Id, Interner};

/// How the names of memory that is no file start.
const ANONYMOUS: [&str; 8] = [
    "//anon",
    "/dev/zero",
    "/anon_hugepage",
    "/memfd:",
    "/SYSV",
    "[anon:",
    "[heap]",
    "[stack",
];

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Kind {
    Unknown,
    File,
    /// The library that the kernel puts into each process.
    Vdso,
    /// A runtime wrote it, and may have listed it in a map.
    Generated,
    /// The kernel, or one of its modules.
    Kernel,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Module {
    pub path: String,
    pub kind: Kind,
    pub build: Build,
}

/// What a record says of a mapping.
pub struct Mapped<'a> {
    pub owner: Owner,
    pub span: Span,
    pub offset: u64,
    pub time: u64,
    pub path: &'a str,
    pub build: Build,
}

/// The modules that the records have named so far.
pub struct ModuleList {
    modules: Interner<ModuleId, Module>,
    /// When each was first mapped.
    first_times: Vec<u64>,
    /// A symbol of the kernel and its address, which differs from boot to boot.
    pub kernel_anchor: Option<(String, u64)>,
}

impl Default for ModuleList {
    fn default() -> Self {
        Self {
            modules: Interner::starting_with(Module {
                path: String::new(),
                kind: Kind::Unknown,
                build: Build::Unknown,
            }),
            first_times: vec![0],
            kernel_anchor: None,
        }
    }
}

impl ModuleList {
    pub fn map(&mut self, mapped: Mapped) -> Change {
        let is_anonymous = ANONYMOUS.iter().any(|start| mapped.path.starts_with(start));
        let (kind, path) = match (mapped.owner, mapped.path.strip_prefix(KERNEL)) {
            (Owner::Kernel, Some(symbol)) => {
                self.kernel_anchor = Some((symbol.to_owned(), mapped.offset));
                (Kind::Kernel, KERNEL.to_owned())
            }
            (Owner::Kernel, None) => (Kind::Kernel, kernel::module_name(mapped.path)),
            (Owner::Process(id), _) if is_anonymous => {
                (Kind::Generated, format!("/tmp/perf-{id}.map"))
            }
            _ if mapped.path == "[vdso]" => (Kind::Vdso, mapped.path.to_owned()),
            _ if mapped.path.starts_with('[') => (Kind::Unknown, mapped.path.to_owned()),
            _ => (Kind::File, mapped.path.trim_end_matches(DELETED).to_owned()),
        };
        let (bias, build) = match kind {
            Kind::File => (mapped.span.first.wrapping_sub(mapped.offset), mapped.build),
            Kind::Vdso => (mapped.span.first, mapped.build),
            Kind::Kernel => (0, mapped.build),
            Kind::Generated | Kind::Unknown => (0, Build::Unknown),
        };
        let module = self.modules.intern(Module { path, kind, build });
        self.first_times.resize(self.modules.count(), u64::MAX);
        let first = &mut self.first_times[module.index()];
        *first = mapped.time.min(*first);
        Change::Map(mapped.owner, mapped.span, Mapping { module, bias })
    }
}

struct Entry {
    module: Module,
    /// A date by which it was running.
    ran: Option<SystemTime>,
    found: OnceLock<Option<FoundBinary>>,
}

/// All modules, with the binaries of those that were asked for. A stream adds to them while they
/// are in use.
pub struct Modules<'a> {
    entries: FrozenVec<Box<Entry>>,
    header: &'a Header,
    /// Without them, no file is opened.
    binaries: Option<&'a Binaries<'static>>,
    /// The recording's folder, where the maps of generated code may have been copied with it.
    folder: Option<&'a Path>,

    own_vdso: OnceLock<Option<TempPath>>,
}

impl<'a> Modules<'a> {
    pub fn new(
        list: &ModuleList,
        header: &'a Header,
        binaries: Option<&'a Binaries<'static>>,
        folder: Option<&'a Path>,
        dates: Option<&Dates>,
    ) -> Self {
        let mut all = list.modules.keys().to_vec();
        let date = |&time: &u64| Some(dates?.latest(time));
        let ran: Vec<_> = list.first_times.iter().map(date).collect();
        // perf reads the header's ids from disk at the end, so each is that of a path's last build.
        let mut by_time: Vec<_> = list.modules.iter().collect();
        by_time.sort_by_key(|(id, _)| list.first_times[id.index()]);
        let last: FxHashMap<_, _> = (by_time.iter())
            .map(|(id, module)| (&module.path, id.index()))
            .collect();
        for (path, index) in last {
            // The id may also be that of a build that was made meanwhile, and never ran.
            let was_replaced = || {
                let dates = dates.filter(|dates| dates.is_original && binaries.is_some())?;
                let changed = std::fs::metadata(path).ok()?.modified().ok()?;
                Some(ran[index]? < changed && changed <= dates.written)
            };
            if let Some(build_id) = header.build_ids.get(path)
                && !matches!(all[index].build, Build::Id(_))
                && was_replaced() != Some(true)
            {
                all[index].build = Build::Id(build_id.clone());
            }
        }
        let modules = Self {
            entries: FrozenVec::new(),
            header,
            binaries,
            folder,
            own_vdso: OnceLock::new(),
        };
        for (module, ran) in all.into_iter().zip(ran) {
            modules.add(module, ran);
        }
        modules
    }

    fn add(&self, module: Module, ran: Option<SystemTime>) {
        let found = OnceLock::new();
        self.entries.push(Box::new(Entry { module, ran, found }));
    }

    /// Adds the modules that a running program has just mapped, and holds their files open.
    pub fn catch_up(&self, list: &ModuleList) {
        for module in &list.modules.keys()[self.count()..] {
            if let (Kind::File, Some(binaries)) = (module.kind, self.binaries) {
                binaries.hold(Path::new(&module.path));
            }
            self.add(module.clone(), None);
        }
    }

    pub fn count(&self) -> usize {
        self.entries.len()
    }

    pub fn all(&self) -> impl Iterator<Item = &Module> {
        self.entries.iter().map(|entry| &entry.module)
    }

    fn entry(&self, id: ModuleId) -> &Entry {
        self.entries
            .get(id.index())
            .expect("each mapped module is listed")
    }

    pub fn may_open_files(&self) -> bool {
        self.binaries.is_some()
    }

    pub fn get(&self, id: ModuleId) -> &Module {
        &self.entry(id).module
    }

    /// The very build that ran, or none.
    pub fn found(&self, id: ModuleId) -> Option<&FoundBinary> {
        let Entry { module, ran, found } = self.entry(id);
        let find = || match module.kind {
            Kind::File => (self.binaries?).find(&module.path, &module.build, *ran),
            Kind::Vdso => Some(FoundBinary {
                binary: self.binaries?.open(&self.vdso(&module.build)?)?.clone(),
                is_checked: true,
            }),
            _ => None,
        };
        found.get_or_init(find).as_ref()
    }

    pub fn binary(&self, id: ModuleId) -> Option<&Binary> {
        Some(&self.found(id)?.binary)
    }

    /// The file with the names of generated code.
    pub fn jit_map(&self, id: ModuleId) -> Option<PathBuf> {
        let Module { path, kind, .. } = self.get(id);
        (*kind == Kind::Generated && self.may_open_files()).then_some(())?;
        let copy = self.folder.map(|folder| folder.join(base_name(path)));
        (copy.into_iter().chain([path.into()])).find(|path| path.is_file())
    }

    fn vdso(&self, build: &Build) -> Option<PathBuf> {
        let own = || {
            let copy = self.own_vdso.get_or_init(kernel::copy_own_vdso).as_ref()?;
            kernel::is_running(self.kernel_build(), self.header).then(|| copy.to_path_buf())
        };
        kernel::cached(build, "vdso").or_else(own)
    }

    pub fn kernel_build(&self) -> &Build {
        let kernel = self.all().find(|module| module.path == KERNEL);
        kernel.map_or(&Build::Unknown, |module| &module.build)
    }
}
