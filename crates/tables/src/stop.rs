//! Stops long work from another thread, for a caller that cannot end the process.

use std::cell::RefCell;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::error::{Error, Result};

thread_local!(static OBEYED: RefCell<Stop> = RefCell::default());

/// A request to stop, which the threads of one job obey. It is never taken back.
///
/// ```
/// use welfare_tables::{Error, Stop};
///
/// let stop = Stop::default();
/// stop.obey_on_this_thread();
/// assert_eq!(Stop::check(), Ok(()));
/// stop.request();
/// assert_eq!(Stop::check(), Err(Error::Stopped));
/// ```
#[derive(Debug, Clone, Default)]
pub struct Stop(Arc<AtomicBool>);

impl Stop {
    /// Makes this thread's work heed the request. A thread pool calls it as each of its threads starts.
    pub fn obey_on_this_thread(&self) {
        OBEYED.set(self.clone());
    }

    /// The request that this thread obeys.
    pub fn current() -> Self {
        OBEYED.with_borrow(Self::clone)
    }

    /// Asks the work to stop at its next [`Self::check`].
    pub fn request(&self) {
        self.0.store(true, Ordering::SeqCst);
    }

    /// Fails once this thread has been asked to stop. Long loops call it between their steps.
    pub fn check() -> Result<()> {
        if OBEYED.with_borrow(|stop| stop.0.load(Ordering::SeqCst)) { Err(Error::Stopped) } else { Ok(()) }
    }
}
