//! The language server: the protocol, and nothing about profiles. `queries` has the answers.

mod allocator;

// Messages in.
mod command;
mod cursor;
mod execute;
mod filters;
mod framing;
mod lane;
mod server;

// What is known of the editor.
mod buffer;
mod capabilities;
mod documents;
mod editor;
mod positions;
mod session;
mod uris;

// Messages out.
mod actions;
mod events;
mod export;
mod features;
mod items;
mod offer;
mod views;

use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use server::Server;
use tower_lsp_server::{LspService, Server as Transport};

/// Commands wait for a load to end. They must not use up the slots that hints need.
const CONCURRENT_REQUESTS: usize = 256;

/// Serves one editor on standard input and output. `verbosity` is for the log on standard error.
pub fn serve(verbosity: u8) -> ExitCode {
    allocator::return_large_blocks();
    let Ok(runtime) = tokio::runtime::Builder::new_current_thread()
        .enable_time()
        .build()
    else {
        return ExitCode::FAILURE;
    };
    let was_shut_down = Arc::new(AtomicBool::new(false));
    let session = session::SharedSession::default();
    runtime.block_on(async {
        let (service, socket) = LspService::build(|client| {
            if let Err(problem) =
                crate::log::start(verbosity, Some(events::editor_log(client.clone())))
            {
                tracing::warn!("{problem}");
            }
            Server::new(client, session.clone(), was_shut_down.clone())
        })
        .custom_method("profhint/heat", Server::heat)
        .custom_method("profhint/selection", Server::selection)
        .custom_method("profhint/list", Server::list)
        .custom_method("profhint/tree", Server::tree)
        .custom_method("profhint/table", Server::table)
        .custom_method("profhint/activity", Server::activity)
        .custom_method("profhint/asm", Server::asm)
        .custom_method("profhint/status", Server::status)
        .custom_method("profhint/runnables", Server::runnables)
        .custom_method("profhint/unbuilt", Server::unbuilt)
        .custom_method(framing::MALFORMED, Server::malformed)
        .finish();
        let (input, ended) = framing::well_formed_input();
        let transport = Transport::new(input, tokio::io::stdout(), socket)
            .concurrency_level(CONCURRENT_REQUESTS);
        tokio::select! {
            () = transport.serve(service) => {}
            // A handler that waits for an editor which has gone would keep the server alive.
            () = ended => {}
        }
    });
    // Some editors only close the pipe.
    session.close_folders();
    // Dropping the runtime would wait for blocking work.
    std::process::exit(i32::from(!was_shut_down.load(Ordering::Relaxed)))
}
