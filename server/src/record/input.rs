//! Gives each repeat the same standard input.

use std::io::{self, IsTerminal, Read, Seek, SeekFrom, Write};
use std::process::Stdio;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::{Result, ensure};
use same_file::Handle;

/// So many bytes of a pipe are kept in memory.
const MAX_KEPT: usize = 256 << 20;
const BLOCK: usize = 64 << 10;

pub enum Input {
    /// There is one run, or a person types.
    Untouched,
    /// With the offset at which the first repeat started.
    File(Handle, u64),
    Pipe(Arc<Replay>),
}

/// What has come through a pipe so far. It is read only as the program asks for more, since it may
/// never end.
#[derive(Default)]
pub struct Replay {
    kept: Mutex<Vec<u8>>,
}

impl Input {
    pub fn for_repeats(count: usize) -> Self {
        let is_replayed = count > 1 && !io::stdin().is_terminal();
        let Some(handle) = Handle::stdin().ok().filter(|_| is_replayed) else {
            return Self::Untouched;
        };
        let is_file = handle.as_file().metadata().is_ok_and(|it| it.is_file());
        match handle.as_file().stream_position() {
            // Windows gives a pipe a position too.
            Ok(start) if is_file || cfg!(unix) => Self::File(handle, start),
            _ => Self::Pipe(Arc::default()),
        }
    }

    /// The input of the next repeat.
    pub fn rewind(&self) -> Result<Stdio> {
        match self {
            Self::Untouched => {}
            Self::File(handle, start) => _ = handle.as_file().seek(SeekFrom::Start(*start))?,
            Self::Pipe(replay) => {
                ensure!(
                    replay.kept().len() <= MAX_KEPT,
                    "more than 256 MiB of piped input cannot be repeated; give it as a file, with `<`"
                );
                let ((program_end, own_end), replay) = (io::pipe()?, replay.clone());
                std::thread::spawn(move || replay.write_to(own_end));
                return Ok(program_end.into());
            }
        }
        Ok(Stdio::inherit())
    }
}

impl Replay {
    fn kept(&self) -> MutexGuard<'_, Vec<u8>> {
        self.kept.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn kept_from(&self, offset: usize) -> Option<Vec<u8>> {
        let kept = self.kept();
        (offset < kept.len()).then(|| kept[offset..kept.len().min(offset + BLOCK)].to_vec())
    }

    /// Ends when the input does, or when the program has closed its end.
    fn write_to(&self, mut program: io::PipeWriter) -> io::Result<()> {
        let mut offset = 0;
        loop {
            let block = self
                .kept_from(offset)
                .map_or_else(|| self.read(offset), Ok)?;
            if block.is_empty() {
                return Ok(());
            }
            program.write_all(&block)?;
            offset += block.len();
        }
    }

    fn read(&self, offset: usize) -> io::Result<Vec<u8>> {
        let mut input = io::stdin().lock();
        // An earlier repeat's thread may have been waiting for input all this time.
        if let Some(block) = self.kept_from(offset) {
            return Ok(block);
        }
        let mut block = vec![0; BLOCK];
        let length = input.read(&mut block)?;
        block.truncate(length);
        let mut kept = self.kept();
        if kept.len() <= MAX_KEPT {
            kept.extend(&block);
        }
        Ok(block)
    }
}
