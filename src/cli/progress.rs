use std::time::Duration;

use indicatif::{HumanBytes, ProgressBar, ProgressFinish, ProgressStyle};

use crate::{
    debug::State,
    error::words::{counted, grouped},
    session::Snapshot,
};

/// A shorter run would only make it flicker.
const PATIENCE: Duration = Duration::from_millis(300);

/// A bar on standard error. `indicatif` draws it only on a terminal, and clears it at the end.
#[derive(Default)]
pub struct Progress(Option<ProgressBar>);

impl Progress {
    pub fn show(&mut self, snapshot: &Snapshot) {
        if snapshot.state != State::Running || snapshot.elapsed < PATIENCE {
            self.0 = None;
            return;
        }
        let bar = self.0.get_or_insert_with(|| {
            let template =
                if snapshot.bytes_total == 0 { "{spinner} {msg}" } else { "{bar:30} {percent:>3}% {wide_msg}" };
            let style = ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar());
            ProgressBar::new(snapshot.bytes_total).with_style(style).with_finish(ProgressFinish::AndClear)
        });
        let done = match snapshot.tasks {
            Some((_, 0)) => "starting Spark".into(),
            Some((done, all)) => format!("{done} of {}", counted(all as u64, "task")),
            None => format!("{}, {}", HumanBytes(snapshot.bytes_done), counted(snapshot.records(), "record")),
        };
        bar.set_position(snapshot.bytes_done);
        bar.set_message(format!("{done}, {} trapped", grouped(snapshot.counts.trapped())));
    }
}
