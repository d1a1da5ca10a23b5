//! Xdebug, which times each call of a PHP function, and notes the memory that it took.

use std::path::Path;
use std::process::Stdio;
use std::sync::Arc;

use anyhow::{Result, ensure};

use super::profiler::{Measure, Profiler, Setup};
use super::xdebug_files;
use crate::record::command_line::{CommandLine, PATH_SEPARATOR};
use crate::record::feed::Feed;
use crate::record::hooks::WRITING;
use crate::record::runtime::Runtime;
use crate::record::sums::Sums;

/// It is turned on by a settings file of ours, which reaches PHP through any script.
pub struct Xdebug;

impl Profiler for Xdebug {
    fn name(&self) -> &'static str {
        "xdebug"
    }

    fn runtimes(&self) -> &'static [Runtime] {
        &[Runtime::Php]
    }

    fn measures(&self) -> &'static [Measure] {
        &[Measure::Time, Measure::Memory]
    }

    fn check(&self, line: &CommandLine) -> Result<()> {
        // The command's own flags may load it.
        if line.has_word(|word| word.contains("zend_extension")) {
            return Ok(());
        }
        let test = "exit(version_compare((string) phpversion('xdebug'), '3') < 0 ? 1 : 0);";
        let probe = line.with_interpreter("php", &["-r", test]);
        let outcome = probe
            .to_command(Path::new("."))
            .stdin(Stdio::null())
            .output();
        ensure!(
            outcome.is_ok_and(|outcome| outcome.status.success()),
            "PHP has no Xdebug 3; install it with `pecl install xdebug` \
             (Debian: `apt install php-xdebug`)"
        );
        Ok(())
    }

    fn set_up(&self, setup: Setup) -> Result<()> {
        let settings = format!(
            "xdebug.start_with_request=yes\n\
             xdebug.output_dir='{}'\n\
             xdebug.profiler_output_name=%p.%u.callgrind\n\
             xdebug.use_compression=0\n",
            setup.folder.join(WRITING).display()
        );
        std::fs::write(setup.folder.join("profhint.ini"), settings)?;
        // An empty entry stands for PHP's own folder, and later files win.
        let mut folders = setup.line.variable("PHP_INI_SCAN_DIR").unwrap_or_default();
        folders.push(PATH_SEPARATOR);
        folders.push(setup.folder);
        setup.line.set("PHP_INI_SCAN_DIR", folders);
        setup.line.set("XDEBUG_MODE", "profile");
        Ok(())
    }

    fn collect(&self, sums: Arc<Sums>) -> Feed {
        xdebug_files::collect(sums)
    }

    fn metric(&self, measure: Measure) -> Option<&'static str> {
        (measure == Measure::Memory).then_some("Memory")
    }

    fn sees(&self) -> &'static str {
        "each script that PHP runs, unless -n hides Xdebug"
    }
}
