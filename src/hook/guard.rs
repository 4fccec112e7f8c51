//! Every client runs a call whose hook fails, so each way of failing is turned into a refusal.

use std::io::{self, Write};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;
use std::{panic, process, thread};

use signal_hook::consts::SIGABRT;

use crate::limits;
use crate::machine::files::cause;
use crate::text::{printable, shortened};

/// The exit code with which a hook stops a call.
pub(super) const BLOCK: i32 = 2;
/// What the reason for that starts with.
pub(super) const BLOCKED: &str = "apx blocked this call: ";

/// From now on a panic, an abort and the deadline all end the process as a block.
pub(super) fn arm() -> Result<(), String> {
    panic::set_hook(Box::new(|panic| block(&format!("it has a bug: {panic}"))));
    // On a stack overflow, or with no memory left, the runtime says so on stderr and aborts.
    let aborts =
        signal_hook::flag::register_conditional_shutdown(SIGABRT, BLOCK, Arc::new(AtomicBool::new(true)));
    // A timer's signal would spare the thread, but without `unsafe` its handler could not give a reason.
    let watchdog = thread::Builder::new().stack_size(64 << 10).spawn(|| {
        thread::sleep(Duration::from_secs(limits::HOOK_SECONDS));
        block(&format!("it was not read and decided within {} s", limits::HOOK_SECONDS))
    });
    aborts.and(watchdog).map(drop).map_err(|error| format!("cannot start its deadline: {}", cause(&error)))
}

/// Stops the call, and tells the model why.
pub(super) fn block(reason: &str) -> ! {
    report(&format!("{BLOCKED}{reason}"));
    process::exit(BLOCK)
}

/// Writes one line on stderr. If that fails, there is nowhere left to say so.
pub(super) fn report(text: &str) {
    io::stderr().write_all(format!("{}\n", printable(&shortened(text, 2000))).as_bytes()).ok();
}
