use std::fmt::{Debug, Write};
use std::sync::{Arc, Mutex};

use tracing::field::Field;
use tracing::span::{Attributes, Id, Record};
use tracing::{Event, Metadata, Subscriber};
use warpsmith::{Queue, Result};

use super::*;

/// Writes down each span with its fields.
struct Log(Arc<Mutex<Vec<String>>>);

impl Subscriber for Log {
    fn enabled(&self, metadata: &Metadata) -> bool {
        metadata.target() == "warpsmith"
    }

    fn new_span(&self, span: &Attributes) -> Id {
        let mut line = span.metadata().name().to_owned();
        span.record(&mut |field: &Field, value: &dyn Debug| write!(line, " {field}={value:?}").unwrap());
        self.0.lock().unwrap().push(line);
        Id::from_u64(1)
    }

    fn record(&self, _: &Id, _: &Record) {}
    fn record_follows_from(&self, _: &Id, _: &Id) {}
    fn event(&self, _: &Event) {}
    fn enter(&self, _: &Id) {}
    fn exit(&self, _: &Id) {}
}

fn spans_of(work: impl FnOnce() -> Result<()>) -> Result<Vec<String>> {
    let lines = Arc::default();
    // With a single subscriber, tracing asks only the thread that meets a span first, which may be another test's.
    let _second = tracing::Dispatch::new(Log(Arc::default()));
    tracing::subscriber::with_default(Log(Arc::clone(&lines)), work)?;
    Ok(lines.lock().unwrap().clone())
}

#[test]
fn work_has_spans_and_a_kernel_loads_at_its_first_launch_only() -> Result<()> {
    let gpu = gpu();
    let (x, mut y) = (gpu.zeros(2)?, gpu.zeros(2)?);
    let twice =
        spans_of(|| mix(&gpu, 0, &x, &mut y).and(mix(&gpu, 0, &x, &mut y)).and(gpu.copy(&x, &mut y)))?;
    let launch = "launch kernel=\"mix\"";
    assert_eq!(twice, ["load module=\"kernels\" kernel=\"mix\"", launch, launch, "copy bytes=8"]);

    assert_eq!(spans_of(|| gpu.preload())?.len(), if gpu.device().arch.has_shaders() { 5 } else { 7 });
    let loaded = spans_of(|| slowly(&gpu, &mut y).and(y.to_vec().map(drop)))?;
    assert_eq!(loaded, ["launch kernel=\"churn\"", "download bytes=8", "wait stream=0"]);
    Ok(())
}
