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

    /// Those of a service's load. Where output is kept, it is the load's that says what was done.
    pub(super) fn for_load(&mut self, has_load: bool) -> std::io::Result<Self> {
        if !has_load {
            return Ok(Self::with_input(Stdio::null()));
        }
        let errors = || self.errors.as_ref().map(File::try_clone).transpose();
        let (of_service, errors) = (errors()?, errors()?);
        Ok(Self {
            input: Stdio::null(),
            output: std::mem::replace(&mut self.output, of_service),
            errors,
        })
    }

    pub(super) fn attach(self, command: &mut Command) -> &mut Command {
        let [output, errors] =
            [self.output, self.errors].map(|it| it.map_or(Stdio::inherit(), Stdio::from));
        command.stdin(self.input).stdout(output).stderr(errors)
    }
}
