//! Python.

use std::path::Path;

use super::language::{Language, Role, Word, passes_through};
use super::runnables::{self, Runnable, SourceFile};
use crate::model::paths::{has_drive, is_absolute};

/// The modules of the standard library that are written in Python.
const STANDARD_MODULES: &str = "__future__ _collections_abc _compat_pickle _compression \
    _markupbase _py_abc _pydecimal _pyio _strptime _threading_local _weakrefset abc \
    annotationlib argparse ast asyncio base64 bdb bisect bz2 cProfile calendar cmd code codecs \
    codeop collections colorsys compileall compression concurrent configparser contextlib \
    contextvars copy copyreg csv ctypes curses dataclasses datetime dbm decimal difflib dis \
    doctest email encodings enum filecmp fileinput fnmatch fractions ftplib functools \
    genericpath getopt getpass gettext glob graphlib gzip hashlib heapq hmac html http imaplib \
    importlib inspect io ipaddress json keyword linecache locale logging lzma mailbox mimetypes \
    multiprocessing netrc ntpath numbers opcode operator optparse os pathlib pdb pickle \
    pickletools pkgutil platform plistlib poplib posixpath pprint profile pstats pty py_compile \
    pydoc queue quopri random re reprlib runpy sched secrets selectors shelve shlex shutil \
    signal site smtplib socket socketserver sqlite3 sre_compile sre_constants sre_parse ssl stat \
    statistics string stringprep struct subprocess symtable sysconfig tarfile tempfile textwrap \
    threading timeit tkinter token tokenize tomllib trace traceback tracemalloc tty types typing \
    unittest urllib uuid venv warnings wave weakref webbrowser wsgiref xml xmlrpc zipfile \
    zipimport zoneinfo";

/// A function starts at its first decorator, as the interpreter has it.
pub struct Python;

impl Language for Python {
    fn extensions(&self) -> &'static [&'static str] {
        &["py", "pyw"]
    }

    fn grammar(&self) -> tree_sitter::Language {
        tree_sitter_python::LANGUAGE.into()
    }

    fn role(&self, kind: &str) -> Option<Role> {
        Some(match kind {
            "function_definition" => Role::Function,
            "lambda"
            | "list_comprehension"
            | "set_comprehension"
            | "dictionary_comprehension"
            | "generator_expression" => Role::Closure,
            "class_definition" => Role::Type,
            "decorated_definition" => Role::Decorated,
            _ => return None,
        })
    }

    fn is_comment(&self, line: &str) -> bool {
        line.starts_with('#')
    }

    fn may_define(&self, word: &Word) -> bool {
        word.follows(&["def"])
    }

    /// The body of a class runs as a function of its name.
    fn may_name_type(&self, base: &str, type_name: &str) -> bool {
        base == type_name
    }

    fn is_top_level(&self, recorded: &str, _start: (u32, u64)) -> bool {
        recorded.starts_with("<module>")
    }

    /// py-spy leaves out the folder on `sys.path` in which a module was found.
    fn shortens_library_paths(&self) -> bool {
        true
    }

    fn is_standard_module(&self, path: &str) -> bool {
        let module = path.split(['/', '.']).next().unwrap_or(path);
        path.ends_with(".py") && STANDARD_MODULES.split(' ').any(|known| known == module)
    }

    /// A package's files come with its name in front, which a lone script's do not.
    fn may_be_standard_library(&self, path: &str) -> bool {
        let is_in_package = path.ends_with(".py") && path.contains('/') && !is_absolute(path);
        is_in_package || self.is_standard_module(path)
    }

    fn tool_folders(&self) -> &'static [&'static str] {
        &["site-packages", "__pycache__"]
    }

    fn runnables(&self) -> Option<fn(&SourceFile) -> Vec<Runnable>> {
        Some(runnables::python::find)
    }

    fn is_library(&self, path: &str) -> bool {
        // cProfile gives built-in functions the file `~`.
        path == "~"
            || has_drive(path) && path.contains("/Python3") && path.contains("/Lib/")
            || passes_through(
                path,
                &[
                    "/site-packages/",
                    "/dist-packages/",
                    "/lib/python2.",
                    "/lib/python3.",
                ],
            )
    }
}

/// The folder of an environment that has its interpreter and its tools' launchers.
pub const PYTHON_PROGRAMS: &str = if cfg!(windows) { "Scripts" } else { "bin" };

/// Whether a folder is a virtual environment, or one of conda's.
pub fn is_python_environment(folder: &Path) -> bool {
    folder.join("pyvenv.cfg").is_file() || folder.join("conda-meta").is_dir()
}

/// Whether a file is among the programs of an environment, which a package manager put there.
pub fn is_in_python_environment(file: &Path) -> bool {
    file.parent().is_some_and(|programs| {
        (programs.ends_with("bin") || programs.ends_with("Scripts"))
            && programs.parent().is_some_and(is_python_environment)
    })
}
