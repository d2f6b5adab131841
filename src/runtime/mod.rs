//! A model of how Apple's runtime treats tagged objects, for authors of emulators, ports and debuggers.
//!
//! Start at `Runtime`, which has the runtime's functions, its class table, and numbers, dates and
//! strings over a simulated heap. `Race` simulates threads that race on a setter. Both need the `std` feature.
//!
//! [`DebugVariables`] converts the variables that a debugger reads from a process into a decoder. Like the codec, it
//! needs neither `std` nor an allocator.

mod variables;
pub use variables::{DebugVariables, VariableValue, VariablesError};

#[cfg(feature = "std")]
mod classes;
#[cfg(feature = "std")]
mod fault;
#[cfg(feature = "std")]
mod heap;
#[cfg(feature = "std")]
mod launch;
#[cfg(feature = "std")]
mod messages;
#[cfg(feature = "std")]
mod model;
#[cfg(feature = "std")]
mod objects;
#[cfg(feature = "std")]
mod race;

#[cfg(feature = "std")]
pub use {
    classes::Class,
    fault::Fault,
    heap::Contents,
    launch::Launch,
    model::Runtime,
    race::{FailingSchedule, Guard, Race, ScheduledStep, Step, Threads},
};
