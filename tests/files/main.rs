//! Files as people save them, files that are wrong, and the command that reads them.

mod bench;
mod command;
mod limits;
mod links;
mod saved;
mod support;
