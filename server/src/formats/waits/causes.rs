//! Names a wait by its frames. A system call often cannot: a lock, a queue and a join are all one
//! futex. And a sampler that goes by the wall clock does not say that a sample is a wait at all.

use std::sync::LazyLock;

use regex::{Regex, RegexSet};

use crate::model::waits::Cause::{self, *};
use crate::model::{Id, Name, Recorded, StackId};

/// How many of the innermost frames are looked at.
const DEPTH: usize = 16;

/// A stack of no more frames than this has no framework in it.
const SHALLOW: usize = 4;

/// Patterns for the name of a function, and the cause that each shows.
struct Signs(RegexSet, Vec<Cause>);

impl Signs {
    fn new(signs: &[(Cause, &str)]) -> Self {
        let set = RegexSet::new(signs.iter().map(|sign| format!("(?-u){}", sign.1)));
        let causes = signs.iter().map(|sign| sign.0).collect();
        Self(set.expect("the patterns are valid"), causes)
    }

    fn of(&self, name: &str) -> Option<Cause> {
        Some(self.1[self.0.matches(name).iter().next()?])
    }
}

/// Innermost frames that block, in V8, the JVM and Ruby.
static BLOCKING: LazyLock<Signs> = LazyLock::new(|| {
    Signs::new(&[
        (
            Request,
            r"^sun\.nio\.ch\.\w+\.accept0?\(|\.socketAccept\(|^\w+Server#accept$",
        ),
        (
            Thread,
            r"\.waitForProcessExit0\(|^Thread#(join|value)$|Queue#(pop|shift|deq)$",
        ),
        (Thread, r"ConditionVariable#wait$|Mutex#sleep$"),
        (
            Lock,
            r"Mutex#(lock|synchronize)$|^Monitor#(enter|synchronize)$|^File#flock$",
        ),
        (Sleep, r"^Kernel[#.]sleep$"),
        (
            Process,
            r"^spawn(Sync)?$|^Kernel[#.](system|`)$|^Process(::Status)?\.wait",
        ),
        (
            Network,
            r"^sun\.nio\.ch\.(Net\.(poll|connect0)|SocketDispatcher\.(read|write)0)\(",
        ),
        (
            Network,
            r"\.(lookupAllHostAddr|socketRead0|socketConnect)\(",
        ),
        (
            Network,
            r"^IO#wait_(read|writ)able$|Socket#(recv|connect|initialize)$",
        ),
        (
            Network,
            r"^Addrinfo\.getaddrinfo$|^PG::Connection#|^Mysql2::Client#_query$",
        ),
        (
            Events,
            r"^sun\.nio\.ch\.(EPoll\.wait|KQueue\.poll|WEPoll\.wait)\(|\.epollWait0?\(",
        ),
        (
            Events,
            r"^(IO\.|Kernel#)select$|^IO#(read|gets|readpartial|sysread|readline)$",
        ),
        (Disk, r"^fsync$|^fdatasync$|^IO#f(data)?sync$"),
    ])
});

/// Frames, near the innermost, that say more of a wait than its system call or event does.
static MEETING: LazyLock<Signs> = LazyLock::new(|| {
    Signs::new(&[
        (Thread, r"[cC]ondvar|pthread_cond_|ConditionObject\.await"),
        (Lock, r"pthread_(mutex|rwlock)_\w*lock|lll_lock_wait"),
        (
            Lock,
            r"(?i)(mutex|rwlock)\w*>?::(\w*lock\w*|read_contended|write_contended)",
        ),
        (
            Lock,
            r"(?i)(mutex|rwlock)\w*?\d+(lock_(contended|slow|\w+_slow)|(read|write)_contended)",
        ),
        (Lock, r"\.locks\.\w*Lock(\$\w+)?\.(lock|readLock|writeLock)"),
        (Lock, r"^sync\.\(\*(RW)?Mutex\)\.R?Lock$"),
        // A pool of connections is contended for like a lock, though it is built like a queue.
        (
            Lock,
            r"^(_do_get|_get_conn|getconn|get_connection)$|\.getConnection\(|^database/sql\.\(\*DB\)\.conn$",
        ),
        (Network, r"^net/http\.\(\*\w+\)\.([rR]oundTrip|getConn)$"),
        (
            Request,
            r"^net\.\(\*\w+Listener\)\.Accept|^net/http\.\(\*connReader\)\.",
        ),
        // The line that made the request has this wait.
        (
            Thread,
            r"^net/http\.\(\*persistConn\)\.readLoop$|\.\(\*\w*Framer\)\.ReadFrame",
        ),
        (Process, r"^os\.\(\*Process\)\.Wait$|^os/exec\.\(\*Cmd\)\."),
        (Process, r"^java\.lang\.ProcessImpl\.waitFor"),
    ])
});

/// The functions of the C library and of kernels, for a file that has stacks and no system calls.
static SYSTEM: LazyLock<Signs> = LazyLock::new(|| {
    Signs::new(&[
        (Sleep, r"nanosleep|^u?sleep$|^__semwait_signal$"),
        (
            Thread,
            r"futex|^__(psynch_cvwait|ulock_wait)|^pthread_(cond|join)|^__pthread_clockjoin",
        ),
        (Lock, r"lll_lock_wait|^__psynch_mutexwait$"),
        (Request, r"^(__libc_|__sys_)?accept4?$"),
        (
            Network,
            r"^(__libc_|__sys_)?(recv|send|connect)|^(tcp|inet|unix_stream|sock)_",
        ),
        (Process, r"wait4$|waitpid$|^do_wait$|pipe_(read|write)$"),
        (Disk, r"^io_schedule$|fsync$"),
    ])
});

/// The functions that start a thread, in Python, C and Go.
static STARTING: LazyLock<Regex> = LazyLock::new(|| {
    let names = r"(?-u)^((Thread\.)?(run|_bootstrap\w*)|_*clone3?|start_thread|_start|__libc_start\w+|runtime\.\w+|)$";
    Regex::new(names).expect("the pattern is valid")
});

/// What has called the outermost frame of the workspace in a stack.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Caller {
    /// Only the start of a thread.
    Thread,
    /// As for a request's code.
    Framework,
    /// As for an await, whose stack does not go so far.
    Unknown,
}

/// What the frames of a profile say, each asked once.
pub struct Causes<'a> {
    profile: &'a Recorded,
    blocking: Vec<Option<Option<Cause>>>,
}

impl<'a> Causes<'a> {
    pub fn new(profile: &'a Recorded) -> Self {
        let blocking = vec![None; profile.names.count()];
        Self { profile, blocking }
    }

    fn names(&self, stack: StackId) -> impl Iterator<Item = Name> + use<'a> {
        let profile = self.profile;
        let frames = profile.stacks.frames(stack).take(DEPTH);
        frames.map(move |frame| profile.functions[profile.frames[frame].function].name)
    }

    /// Why a sample that was taken by the wall clock is no work, if so.
    pub fn of_sample(&mut self, stack: StackId) -> Option<Cause> {
        let (profile, name) = (self.profile, self.names(stack).next()?);
        // The user may have a function of such a name, but it would have a file.
        let (_, frame) = profile.stacks.split(stack)?;
        profile.names[profile.frames[frame].file]
            .is_empty()
            .then_some(())?;
        let known = &mut self.blocking[name.index()];
        *known.get_or_insert_with(|| BLOCKING.of(&profile.names[name]))
    }

    /// `own` says of each stack whether it has a frame of the workspace.
    pub fn caller(&self, stack: StackId, own: &[bool]) -> Caller {
        let (profile, mut beyond, mut outermost) = (self.profile, stack, stack);
        // With no files, as in Java, the whole stack passes for the workspace's.
        if own[StackId::EMPTY.index()] {
            return if self.names(stack).count() > SHALLOW {
                Caller::Framework
            } else {
                Caller::Thread
            };
        }
        while let Some((parent, _)) = profile.stacks.split(beyond).filter(|_| own[beyond.index()]) {
            outermost = std::mem::replace(&mut beyond, parent);
        }
        let is_start = |name: Name| STARTING.is_match(&profile.names[name]);
        match beyond {
            StackId::EMPTY
                if self
                    .names(outermost)
                    .any(|it| &*profile.names[it] == "<module>") =>
            {
                Caller::Thread
            }
            StackId::EMPTY => Caller::Unknown,
            _ if self.names(beyond).all(is_start) => Caller::Thread,
            _ => Caller::Framework,
        }
    }

    /// The cause of a wait, as exactly as its stack tells.
    pub fn of_wait(&self, stack: StackId, noted: Cause) -> Cause {
        let find =
            |signs: &Signs| (self.names(stack)).find_map(|it| signs.of(&self.profile.names[it]));
        let is_unknown = noted == Events && self.profile.about.native;
        match is_unknown.then(|| find(&SYSTEM)).flatten().unwrap_or(noted) {
            cause @ (Thread | Lock | Network | Disk) => find(&MEETING).unwrap_or(cause),
            cause => cause,
        }
    }
}
