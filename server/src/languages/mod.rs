//! What differs from one programming language to the next: its grammar, how its runtime spells
//! names, and where its libraries live. A language is one file, and one line in `registry`.

// The languages.
mod c;
mod cpp;
mod csharp;
mod cuda;
mod fortran;
mod go;
mod java;
mod javascript;
mod kotlin;
mod lua;
mod php;
mod python;
mod ruby;
mod rust;
mod swift;
mod zig;

// What they share.
mod abridged;
mod language;
mod preprocessor;
mod runnables;
mod words;

// What applies their rules.
mod definitions;
mod parameters;
mod registry;
mod symbol;

pub use definitions::{Definition, Kind, find_definitions, find_in_time};
pub use java::parameters as java_parameters;
pub use language::{Inlining, Language, NameMatch, UNNAMED_TYPE, Word};
pub use parameters::ParameterMatch;
pub use preprocessor::is_macro_name;
pub use python::{PYTHON_PROGRAMS, is_in_python_environment, is_python_environment};
pub use registry::{
    is_library, is_stack_root, is_system_source, is_tool_folder, is_vendored, language_of,
    may_be_standard_library, spellings, standard_library_root,
};
pub use runnables::{Purpose, Runnable, RunnableFunction, SourceFile};
pub use symbol::Symbol;
pub use words::{bracketed, identifiers};

#[cfg(test)]
mod tests;
