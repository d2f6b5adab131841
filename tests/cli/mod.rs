//! The commands that neither test a decoder nor read a log, and the tools around them.

mod commands;
mod explain;
mod init;
mod manual;
mod vectors;
