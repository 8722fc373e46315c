//! A progress bar for long work.

use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};

const STEP_COUNT: u64 = 1000;
/// Work that ends sooner shows no bar.
const PROGRESS_BAR_DELAY: Duration = Duration::from_millis(300);

/// Runs `work` with a callback for the fraction that is done, which a terminal shows as a bar.
pub fn run_with_progress<T>(
    label: &'static str,
    work: impl FnOnce(&(dyn Fn(f64) -> ControlFlow<()> + Sync)) -> T,
) -> T {
    let style = ProgressStyle::with_template("{msg} {bar:30} {percent:>3}% {elapsed}");
    let bar = ProgressBar::new(STEP_COUNT)
        .with_message(label)
        .with_style(style.expect("the template is valid"));
    let start = Instant::now();
    let result = work(&|fraction| {
        if start.elapsed() > PROGRESS_BAR_DELAY {
            bar.set_position((fraction * STEP_COUNT as f64) as u64);
        }
        ControlFlow::Continue(())
    });
    bar.finish_and_clear();
    result
}
