//! The reasons that placing gives for what it did. `explain` and the log put them into words.

/// Why a recorded path is taken to be a workspace file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum MappedBy {
    /// It leads to the file as it is.
    SamePath,
    /// An entry of `pathMap` leads to the file.
    Setting,
    /// It starts with the import path that a manifest such as `go.mod` declares.
    Manifest,
    /// The two paths end alike, and no other file is as well supported. This is the recorded start
    /// that was dropped.
    Suffix(String),
    /// It leads to this path, whose profiled text is now in the file.
    Renamed(String),
    /// It is a library's, and the user has opened it.
    Opened,
}

/// Why a recorded path is no workspace file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Unplaced {
    /// It fits each of these files equally. If there is one, another path fits it equally.
    Ambiguous(Vec<String>),
    Missing(Missing),
    /// It belongs to a runtime, a dependency or the system.
    Library,
}

/// Why no workspace file was taken for a path that may be the user's.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Missing {
    NoSuchName,
    /// `pathMap` turns it into this path, which is no workspace file.
    MappedAway(String),
    /// It lies in the workspace, but the file is gone.
    Deleted,
    /// No file that ends like it has its functions where they were recorded.
    LacksFunctions,
    /// The profile's other paths show that the workspace was built in another folder.
    OtherFolder,
    /// Too many files end like it to choose among them.
    TooManyAlike,
}

/// Why a recorded function is taken to be a definition.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MatchedBy {
    /// Its name, in the file that the profile gives for it.
    RecordedFile,
    /// Its name, and some of its lines lying inside the definition.
    Lines,
    /// Its name and qualifiers, by a search of the workspace.
    NameAlone,
    /// It has no name, or none that the source has, and its lines lie inside the definition.
    LinesAlone,
}
