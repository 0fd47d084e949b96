//! Shows work in progress: on a terminal as lines that tick, and elsewhere as plain lines.

use std::fmt::Display;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use indicatif::{MultiProgress, ProgressBar, ProgressStyle};
use warpsmith_build::tooling::Step;

use crate::output;

pub struct Progress {
    verb: &'static str,
    lines: MultiProgress,
    running: Mutex<Vec<(String, Instant, ProgressBar)>>,
}

impl Progress {
    pub fn new(verb: &'static str) -> Self {
        Self { verb, lines: MultiProgress::new(), running: Mutex::default() }
    }

    /// Prints a line above the ticking ones.
    pub fn say(&self, line: impl Display) {
        self.lines.suspend(|| output::say(line));
    }

    /// A line that ticks until it is dropped. Without a terminal it is hidden.
    pub fn line(&self, text: String) -> ProgressBar {
        let style =
            ProgressStyle::with_template("{prefix:>12} {elapsed:>4} {wide_msg}").expect("it is well formed");
        let line = ProgressBar::new_spinner().with_style(style).with_prefix(self.verb).with_message(text);
        let line = self.lines.add(line);
        line.enable_steady_tick(Duration::from_millis(200));
        line
    }

    pub fn step(&self, Step { is_end, number, total, file }: &Step) {
        let mut running = self.running.lock().expect("nothing panics under it");
        let text = format!("{file} ({number}/{total})");
        if !is_end {
            if self.lines.is_hidden() {
                output::status(self.verb, &text);
            }
            running.push((file.clone(), Instant::now(), self.line(text)));
        } else if let Some(place) = running.iter().position(|(other, ..)| other == file) {
            let (_, start, line) = running.remove(place);
            line.finish_and_clear();
            self.lines.remove(&line);
            if !self.lines.is_hidden() {
                let seconds = start.elapsed().as_secs_f64();
                self.lines.suspend(|| output::status(self.verb, format_args!("{text} in {seconds:.1} s")));
            }
        }
    }
}
