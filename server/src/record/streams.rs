//! Where a command's standard streams lead.

use std::fs::File;
use std::process::{Command, Stdio};

/// Output that has no file goes where ours does.
pub struct Streams {
    pub input: Stdio,
    pub output: Option<File>,
    pub errors: Option<File>,
}

impl Streams {
    pub fn with_input(input: Stdio) -> Self {
        Self {
            input,
            output: None,
            errors: None,
        }
    }

    pub(super) fn attach(self, command: &mut Command) -> &mut Command {
        let [output, errors] =
            [self.output, self.errors].map(|it| it.map_or(Stdio::inherit(), Stdio::from));
        command.stdin(self.input).stdout(output).stderr(errors)
    }
}
