//! The formats that are written.

/// A format to export to. The comments are its help.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Target {
    /// Folded stacks, for flame graph tools
    Folded,
    /// For KCachegrind and callgrind_annotate
    Callgrind,
    /// An SVG picture, differential with a baseline
    Flamegraph,
    /// One page that loads nothing: the summary, the flame graph and the annotated source
    Html,
    /// For `go tool pprof`
    Pprof,
    /// For speedscope.app
    Speedscope,
    /// The table of functions, for a spreadsheet
    Csv,
    /// The table of functions, for a report
    Markdown,
    /// The table of functions, for a script
    Json,
    /// The whole run with its source texts, which opens in any checkout
    Run,
}

impl Target {
    pub fn extension(self) -> &'static str {
        match self {
            Self::Folded => "folded",
            Self::Callgrind => "callgrind",
            Self::Flamegraph => "svg",
            Self::Html => "html",
            Self::Pprof => "pb.gz",
            Self::Speedscope => "speedscope.json",
            Self::Csv => "csv",
            Self::Markdown => "md",
            Self::Json => "json",
            Self::Run => "profhint",
        }
    }

    /// Whether it shows the change against a baseline.
    pub fn compares(self) -> bool {
        matches!(
            self,
            Self::Flamegraph | Self::Html | Self::Csv | Self::Markdown | Self::Json
        )
    }
}
