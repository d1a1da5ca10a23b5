//! Tells a service's wait for its next request from the waits of a request.

use std::sync::{PoisonError, RwLock};

use super::calls::Call;
use crate::model::waits::Cause;

/// The ports at which the program listens. `None` unless it is known to be a service.
#[derive(Default)]
pub struct Clients(RwLock<Option<Vec<u16>>>);

impl Clients {
    pub fn come_at(&self, ports: Option<Vec<u16>>) {
        *self.0.write().unwrap_or_else(PoisonError::into_inner) = ports;
    }

    /// An event loop waits for requests, and so does whoever reads from a client.
    pub fn refine(&self, cause: Cause, call: Option<Call>) -> Cause {
        let ports = self.0.read().unwrap_or_else(PoisonError::into_inner);
        match (cause, &*ports) {
            (Cause::Events, Some(_)) => Cause::Request,
            (Cause::Network, Some(ports)) if call.is_some_and(|it| it.reads_from_client(ports)) => {
                Cause::Request
            }
            _ => cause,
        }
    }
}
