//! The body of a run file, which is a list of sections.
//!
//! Each section has a tag and a length, so a reader skips those that it does not know, and a new
//! fact needs no new version. What a tag holds never changes, and only `run` must be there.
//! Version 1 has the content of `run` and then perhaps of `times`, with no tags or lengths.

use rustc_hash::FxHashMap;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::run_section::Body;
use super::times::Times;
use crate::model::{Code, Diagnostic, Severity};

/// The content of the sections that this release knows.
pub struct Sections {
    pub run: Body,
    pub times: Option<Times>,
    /// The name of each metric's kind.
    pub kinds: Option<Vec<String>>,
    pub diagnostics: Option<Vec<StoredDiagnostic>>,
}

impl Sections {
    pub fn to_bytes(&self) -> postcard::Result<Vec<u8>> {
        let mut body = Vec::new();
        add("run", Some(&self.run), &mut body)?;
        add("times", self.times.as_ref(), &mut body)?;
        add("kinds", self.kinds.as_ref(), &mut body)?;
        add("diagnostics", self.diagnostics.as_ref(), &mut body)?;
        Ok(body)
    }

    pub fn of_version_2(mut body: &[u8]) -> Option<Self> {
        let mut by_tag = FxHashMap::default();
        while !body.is_empty() {
            let ((tag, content), rest) = postcard::take_from_bytes::<(&str, &[u8])>(body).ok()?;
            by_tag.insert(tag, content);
            body = rest;
        }
        Some(Self {
            run: parse(by_tag.remove("run"))??,
            times: parse(by_tag.remove("times"))?,
            kinds: parse(by_tag.remove("kinds"))?,
            diagnostics: parse(by_tag.remove("diagnostics"))?,
        })
    }

    pub fn of_version_1(body: &[u8]) -> Option<Self> {
        let (run, rest) = postcard::take_from_bytes(body).ok()?;
        Some(Self {
            run,
            times: parse((!rest.is_empty()).then_some(rest))?,
            kinds: None,
            diagnostics: None,
        })
    }
}

fn add(tag: &str, content: Option<impl Serialize>, body: &mut Vec<u8>) -> postcard::Result<()> {
    if let Some(content) = content {
        let content = postcard::to_stdvec(&content)?;
        body.extend(postcard::to_stdvec(&(tag, content.len()))?);
        body.extend(content);
    }
    Ok(())
}

/// `None` if the section is damaged, and `Some(None)` if it is absent.
fn parse<T: DeserializeOwned>(content: Option<&[u8]>) -> Option<Option<T>> {
    content.map(postcard::from_bytes).transpose().ok()
}

/// By the number that is stored for each.
const SEVERITIES: [Severity; 4] = [
    Severity::Advice,
    Severity::Note,
    Severity::Warning,
    Severity::Error,
];

/// One entry of the section `diagnostics`. The order of fields is the format.
#[derive(Serialize, Deserialize)]
pub struct StoredDiagnostic {
    code: String,
    severity: u8,
    /// A file and a line.
    location: Option<(String, Option<u32>)>,
    message: String,
    remedy: Option<String>,
}

impl StoredDiagnostic {
    pub fn of(diagnostic: &Diagnostic) -> Self {
        Self {
            code: diagnostic.code.to_string(),
            severity: SEVERITIES.partition_point(|&less| less < diagnostic.severity) as u8,
            location: diagnostic.location.clone().map(|at| (at.file, at.line)),
            message: diagnostic.message.clone(),
            remedy: diagnostic.remedy.clone(),
        }
    }

    /// A later release may have written a code or a severity that this one does not know.
    pub fn decode(self) -> Diagnostic {
        let code = self.code.parse().unwrap_or(Code::FlawedProfile);
        let severity = SEVERITIES.get(usize::from(self.severity));
        let mut diagnostic = code.with(*severity.unwrap_or(&Severity::Warning), self.message);
        diagnostic.remedy = self.remedy;
        match self.location {
            Some((file, line)) => diagnostic.at(file, line),
            None => diagnostic,
        }
    }
}
