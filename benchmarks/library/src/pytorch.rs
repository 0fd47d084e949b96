//! PyTorch, in child processes that run a script in peers/.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use crate::Result;

/// A process that has some of the cases.
struct Worker {
    child: Child,
    answers: BufReader<ChildStdout>,
    cases: Vec<String>,
}

pub struct PyTorch {
    workers: Vec<Worker>,
    pub version: String,
}

impl PyTorch {
    /// Has `count` processes of `script` prepare the `cases` side by side, and waits until they leave the GPU alone.
    pub fn start(script: &str, arguments: &[String], cases: &[String], count: usize) -> Result<Self> {
        let python = std::env::var_os("PYTHON").unwrap_or("python3".into());
        let start = |cases: &[String]| -> Result<Worker> {
            let mut command = Command::new(&python);
            command.args(["-c", script]).args(arguments).args(cases);
            command.env("TORCHINDUCTOR_COMPILE_THREADS", "1").stdin(Stdio::piped()).stdout(Stdio::piped());
            let mut child =
                command.spawn().map_err(|error| format!("cannot start {python:?}: {error}. Set PYTHON"))?;
            let answers = BufReader::new(child.stdout.take().ok_or("it has no output")?);
            Ok(Worker { child, answers, cases: cases.into() })
        };
        let mut workers = cases.chunks(cases.len().div_ceil(count)).map(start).collect::<Result<Vec<_>>>()?;
        let versions = workers.iter_mut().map(Worker::answer).collect::<Result<Vec<_>>>()?;
        Ok(Self { workers, version: format!("PyTorch {}", versions[0]) })
    }

    /// The time of one of `calls` calls, where `side` is one that the script names.
    pub fn seconds(&mut self, case: &String, side: &str, calls: usize) -> Result<f64> {
        let worker =
            self.workers.iter_mut().find(|worker| worker.cases.contains(case)).ok_or("no such case")?;
        writeln!(worker.child.stdin.as_ref().ok_or("it has no input")?, "{case} {side} {calls}")?;
        Ok(worker.answer()?.parse()?)
    }
}

impl Worker {
    fn answer(&mut self) -> Result<String> {
        let line = (&mut self.answers).lines().next();
        Ok(line.ok_or("Python ended with the error above. It needs PyTorch with CUDA, and Triton")??)
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        // It has nothing to save, and takes a second to end by itself.
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}
