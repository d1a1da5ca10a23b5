//! Frames that stand for a process or a thread. Some samplers put them at the root of each stack.
//! They are no code, so they become labels.

use crate::model::{LabelsId, Recorded};

/// What such a frame stands for, with the value of its label.
pub enum Owner {
    Process(String),
    Thread(String),
}

impl Owner {
    /// py-spy's `process 7:"python app.py"` and `thread (8): name`, async-profiler's
    /// `[name tid=8]`, or the `tid:8` of Python's own sampler. A thread may have no name.
    pub fn parse(frame: &str) -> Option<Self> {
        if let Some(rest) = frame.strip_prefix("process ") {
            let (id, command) = rest.strip_suffix('"')?.split_once(":\"")?;
            return titled(command, id).map(Self::Process);
        }
        if let Some(id) = frame.strip_prefix("tid:") {
            return titled("", id).map(Self::Thread);
        }
        let (id, name) = match frame.strip_prefix("thread (") {
            Some(rest) => match rest.split_once(')')? {
                (id, "") => (id, ""),
                (id, name) => (id, name.strip_prefix(':')?),
            },
            None => {
                let inner = frame.strip_prefix('[')?.strip_suffix(']')?;
                inner.rsplit_once("tid=").map(|(name, id)| (id, name))?
            }
        };
        titled(name.trim(), id).map(Self::Thread)
    }
}

/// A filter finds `name (id)` by either part.
fn titled(name: &str, id: &str) -> Option<String> {
    let digits = id.strip_prefix("0x").unwrap_or(id);
    let is_id = !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_hexdigit());
    is_id.then(|| match name {
        "" => id.to_owned(),
        name => format!("{name} ({id})"),
    })
}

/// The process and the thread of a stack. An unknown one is empty.
#[derive(Clone, Default)]
pub struct Owners {
    pub process: String,
    pub thread: String,
}

impl Owners {
    /// A child process comes after its parent, and replaces it.
    pub fn add(&mut self, owner: &Owner) {
        match owner {
            Owner::Process(title) => self.process.clone_from(title),
            Owner::Thread(title) => self.thread.clone_from(title),
        }
    }

    pub fn labels(&self, profile: &mut Recorded) -> LabelsId {
        profile.labels(&[("process", &self.process), ("thread", &self.thread)])
    }
}
