//! objtag's own codec as an [`Implementation`].

use super::bugs::{self, Bug};
use super::capabilities::Capabilities;
use super::executor::Implementation;
use crate::suite::{Answer, Request, Setting, run_reference};

/// The reference implementation, optionally with catalogued bugs injected.
#[derive(Clone, Debug, Default)]
pub struct Reference {
    /// The bugs, in the order in which they apply.
    pub injected_bugs: Vec<&'static Bug>,
}

impl Implementation for Reference {
    fn capabilities(&self) -> Capabilities {
        Capabilities::all("objtag reference")
    }

    #[inline]
    fn answer(&mut self, setting: &Setting, request: &Request) -> Answer {
        match self.injected_bugs.is_empty() {
            true => run_reference(setting.process(), request),
            false => bugs::predict(&self.injected_bugs, setting, request).answer,
        }
    }
}
