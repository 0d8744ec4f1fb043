use std::sync::{
    Arc,
    atomic::{AtomicBool, AtomicUsize, Ordering},
};

use signal_hook::{
    consts::{SIGINT, SIGTERM},
    flag,
};

/// Notices Ctrl-C and SIGTERM, so that a run can clean up before the process ends.
pub struct Interrupt {
    signal: Arc<AtomicUsize>,
    seen: Arc<AtomicBool>,
}

impl Interrupt {
    pub fn listen() -> Self {
        let (signal, seen) = (Arc::new(AtomicUsize::new(0)), Arc::new(AtomicBool::new(false)));
        for number in [SIGINT, SIGTERM] {
            // A second signal ends the process at once. Where a handler cannot be set, so does the first.
            let _ = flag::register_conditional_shutdown(number, 128 + number, seen.clone())
                .and_then(|_| flag::register(number, seen.clone()))
                .and_then(|_| flag::register_usize(number, signal.clone(), number as usize));
        }
        // Caught, a limit on file size is an error like a full disk.
        #[cfg(unix)]
        let _ = flag::register(signal_hook::consts::SIGXFSZ, Arc::default());
        Self { signal, seen }
    }

    /// Set once there has been a signal.
    pub fn flag(&self) -> Arc<AtomicBool> {
        self.seen.clone()
    }

    pub fn signal(&self) -> Option<u8> {
        u8::try_from(self.signal.load(Ordering::Relaxed)).ok().filter(|&signal| signal != 0)
    }
}
