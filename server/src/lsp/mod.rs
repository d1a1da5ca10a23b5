//! The language server: protocol only, one file a feature.

mod actions;
mod commands;
mod cursor;
mod documents;
mod events;
mod export;
mod framing;
mod hints;
mod hover;
mod items;
mod lenses;
mod lists;
mod offer;
mod reading;
mod server;
mod session;
mod status;
mod trees;

use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use tower_lsp_server::{LspService, Server as Transport};

use server::Server;

/// Commands wait for a load to end. They must not use up the slots that hints need.
const CONCURRENT_REQUESTS: usize = 256;

pub fn serve() -> ExitCode {
    let Ok(runtime) = tokio::runtime::Builder::new_current_thread().enable_time().build() else {
        return ExitCode::FAILURE;
    };
    let was_shut_down = Arc::new(AtomicBool::new(false));
    runtime.block_on(async {
        let (service, socket) = LspService::build(|client| Server::new(client, was_shut_down.clone()))
            .custom_method("profhint/heat", Server::heat)
            .custom_method("profhint/selection", Server::selection)
            .custom_method("profhint/list", Server::list)
            .custom_method("profhint/tree", Server::tree)
            .custom_method("profhint/status", Server::status)
            .custom_method(framing::MALFORMED, Server::malformed)
            .finish();
        let (input, ended) = framing::well_formed_input();
        let transport = Transport::new(input, tokio::io::stdout(), socket).concurrency_level(CONCURRENT_REQUESTS);
        tokio::select! {
            () = transport.serve(service) => {}
            // A handler that waits for an editor which has gone would keep the server alive.
            () = ended => {}
        }
    });
    // Dropping the runtime would wait for blocking work.
    std::process::exit(i32::from(!was_shut_down.load(Ordering::Relaxed)))
}
