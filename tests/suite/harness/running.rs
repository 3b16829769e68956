//! A program in the background, whose standard error is read as it comes.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command};
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use super::Run;

/// Only so that a test that hangs ends with the log.
const PATIENCE: Duration = Duration::from_secs(120);

/// It gets SIGKILL when this is dropped.
pub struct Running {
    child: Child,
    stdout: Option<JoinHandle<String>>,
    lines: Receiver<String>,
    /// The lines that have been looked at.
    pub log: Vec<String>,
}

impl Running {
    pub fn start(mut command: Command) -> Self {
        let mut child = command.spawn().unwrap();
        let ((sender, lines), stderr) = (channel(), BufReader::new(child.stderr.take().unwrap()));
        std::thread::spawn(move || {
            stderr.lines().map_while(Result::ok).try_for_each(|line| sender.send(line))
        });
        let read = |pipe| std::thread::spawn(|| std::io::read_to_string(pipe).unwrap());
        Self { stdout: child.stdout.take().map(read), child, lines, log: Vec::new() }
    }

    /// The next line that holds `text`.
    #[track_caller]
    pub fn until(&mut self, text: &str) -> String {
        let deadline = Instant::now() + PATIENCE;
        while let Ok(line) = self.lines.recv_timeout(deadline - Instant::now()) {
            self.log.push(line.clone());
            if line.contains(text) {
                return line;
            }
        }
        panic!("expected {text:?} after:\n{}", self.log.join("\n"));
    }

    pub fn signal(&self, name: &str) {
        let kill = format!("kill -{name} {}", self.child.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    }

    #[track_caller]
    pub fn finish(&mut self) -> Run {
        loop {
            match self.lines.recv_timeout(PATIENCE) {
                Ok(line) => self.log.push(line),
                Err(RecvTimeoutError::Disconnected) => break,
                Err(RecvTimeoutError::Timeout) => panic!("it hangs:\n{}", self.log.join("\n")),
            }
        }
        Run {
            code: self.child.wait().unwrap().code().unwrap_or(-1),
            stdout: self.stdout.take().map(|reader| reader.join().unwrap()).unwrap_or_default(),
            stderr: self.log.iter().map(|line| format!("{line}\n")).collect(),
        }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        _ = self.child.kill().and_then(|()| self.child.wait());
    }
}
