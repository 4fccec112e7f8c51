//! The loop's async runtime, driven by a thread of its own so that signals and servers are attended to while a person is asked.

use std::io;
use std::ops::Deref;
use std::thread::{self, JoinHandle};

use tokio::runtime::{Builder, Handle};
use tokio::sync::oneshot;

/// A handle to it. Dropping this ends its tasks.
///
/// Tokio's threaded scheduler would do the same, but it links the maths library, which every hook would then have to load.
pub struct Runtime {
    handle: Handle,
    driver: Option<(oneshot::Sender<()>, JoinHandle<()>)>,
}

impl Runtime {
    pub fn start() -> io::Result<Self> {
        let runtime = Builder::new_current_thread().enable_all().build()?;
        let (handle, (stop, stopped)) = (runtime.handle().clone(), oneshot::channel());
        let thread = thread::Builder::new().spawn(move || _ = runtime.block_on(stopped))?;
        Ok(Self { handle, driver: Some((stop, thread)) })
    }
}

impl Deref for Runtime {
    type Target = Handle;

    fn deref(&self) -> &Handle {
        &self.handle
    }
}

impl Drop for Runtime {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.driver.take() {
            drop(stop);
            thread.join().ok();
        }
    }
}
