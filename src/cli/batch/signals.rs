//! Ending a run on Ctrl-C or SIGTERM.

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::{flag, low_level};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};

/// The number of the signal that came, or 0.
pub struct Signals(Arc<AtomicUsize>);

impl Signals {
    /// A second signal ends the process at once.
    pub fn catch() -> std::io::Result<Self> {
        let (number, is_caught) = (Arc::default(), Arc::new(AtomicBool::new(false)));
        for signal in [SIGINT, SIGTERM] {
            flag::register_conditional_default(signal, Arc::clone(&is_caught))?;
            flag::register(signal, Arc::clone(&is_caught))?;
            flag::register_usize(signal, Arc::clone(&number), signal as usize)?;
        }
        // A file past `ulimit -f` then fails as on a full disk, and does not end the run.
        #[cfg(unix)]
        flag::register(signal_hook::consts::SIGXFSZ, Arc::default())?;
        Ok(Self(number))
    }

    pub fn has_come(&self) -> bool {
        self.0.load(SeqCst) != 0
    }

    /// Dies of the signal, so that a shell's loop or a scheduler sees it.
    pub fn obey(&self) -> ! {
        let signal = self.0.load(SeqCst) as i32;
        let _ = low_level::emulate_default_handler(signal);
        std::process::exit(128 + signal)
    }
}
