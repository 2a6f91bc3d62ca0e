//! What Ctrl-C, SIGTERM and SIGHUP do.

use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::Result;

use crate::{files::Output, interrupt, vision::models};

/// Whether the command looks out for an interruption, and then ends by itself.
static CATCHES_INTERRUPTS: AtomicBool = AtomicBool::new(false);

/// Has Ctrl-C and SIGTERM end the program, with no draft left behind.
pub fn handle_signals() -> Result<()> {
    let handler = || {
        let is_second = interrupt::REQUESTED.swap(true, Ordering::Relaxed);
        if is_second || !CATCHES_INTERRUPTS.load(Ordering::Relaxed) {
            discard_unfinished();
            std::process::exit(1);
        }
    };
    Ok(keeping_nohup(|| ctrlc::set_handler(handler))?)
}

/// `nohup` starts a program with SIGHUP ignored, which installing a handler would undo.
#[cfg(unix)]
#[expect(unsafe_code, reason = "ctrlc takes either all three signals or none")]
fn keeping_nohup<R>(install: impl FnOnce() -> R) -> R {
    // SAFETY: ignoring a signal runs no code of ours.
    let ignore = || unsafe { libc::signal(libc::SIGHUP, libc::SIG_IGN) };
    let (before, installed) = (ignore(), install());
    if before == libc::SIG_IGN {
        ignore();
    }
    installed
}

#[cfg(not(unix))]
fn keeping_nohup<R>(install: impl FnOnce() -> R) -> R {
    install()
}

/// From now on the first of those only sets the returned flag, so that files can be finished.
pub fn catch_interrupts() -> &'static AtomicBool {
    CATCHES_INTERRUPTS.store(true, Ordering::Relaxed);
    &interrupt::REQUESTED
}

/// Removes the files of threads that the exit is about to cut off.
pub fn discard_unfinished() {
    models::abandon_downloads();
    Output::discard_all();
}
