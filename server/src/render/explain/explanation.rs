//! An explanation as text.

use crate::render::text::{file_and_line, printable};

/// A list names at most this many things.
pub const LISTED: usize = 5;

/// What a step is about. Steps are shown in this order, which is that of the stages.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Topic {
    Profile,
    Binary,
    Path,
    Text,
    Function,
    Cost,
    Remedy,
}

/// An answer in one sentence, and the steps that led to it.
pub struct Explanation {
    /// `file:line`, or the file.
    subject: String,
    has_line: bool,
    answer: String,
    steps: Vec<(Topic, String)>,
}

impl Explanation {
    pub(super) fn new(file: &str, line: Option<u32>) -> Self {
        Self {
            subject: file_and_line(file, line),
            has_line: line.is_some(),
            answer: String::new(),
            steps: Vec::new(),
        }
    }

    pub(super) fn step(&mut self, topic: Topic, text: impl Into<String>) {
        let step = (topic, text.into());
        if !self.steps.contains(&step) {
            self.steps.push(step);
        }
    }

    pub(super) fn remedy(&mut self, text: impl Into<String>) {
        self.step(Topic::Remedy, text);
    }

    /// The rest of a sentence that starts with the subject.
    pub(super) fn conclude(&mut self, predicate: &str) {
        self.answer = format!("{} {predicate}.", self.subject);
    }

    pub(super) fn no_hint(&mut self, reason: &str) {
        self.conclude(&format!(
            "has no {}: {reason}",
            if self.has_line { "hint" } else { "hints" }
        ));
    }

    /// For an editor in which the user has switched costs off.
    pub fn note_hidden(&mut self) {
        self.answer += " Costs are hidden in this editor.";
        self.remedy("run the command \"Show or hide costs\"");
    }

    pub fn answer(&self) -> String {
        printable(&self.answer).into_owned()
    }

    /// One line a step, each topic named once.
    pub fn steps(&self) -> Vec<String> {
        let mut steps: Vec<_> = self.steps.iter().collect();
        steps.sort_by_key(|(topic, _)| *topic);
        let mut last = None;
        let line = |(topic, text): &(Topic, String)| {
            let heading = if last.replace(*topic) == Some(*topic) {
                String::new()
            } else {
                format!("{topic:?}")
            };
            format!("{heading:<9} {}", printable(text))
        };
        steps.into_iter().map(line).collect()
    }

    /// The answer, an empty line, and the steps.
    pub fn text(&self) -> String {
        format!("{}\n\n{}\n", self.answer(), self.steps().join("\n"))
    }
}

/// `a, b and c`, or the first few and how many more there are.
pub fn listed(items: impl IntoIterator<Item = impl ToString>) -> String {
    let mut items: Vec<_> = items.into_iter().map(|item| item.to_string()).collect();
    if items.len() > LISTED {
        let more = format!("{} more", items.len() - (LISTED - 1));
        items.splice(LISTED - 1.., [more]);
    }
    match &items[..] {
        [first @ .., last] if !first.is_empty() => format!("{} and {last}", first.join(", ")),
        _ => items.concat(),
    }
}

/// `1 line`, `2 lines`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
