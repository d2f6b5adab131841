//! The codec. These tests also build with no features, which makes mutation testing quick.

mod number_overflow;
mod processes;
mod published_examples;
mod round_trips;
mod string_limits;
mod targets;
