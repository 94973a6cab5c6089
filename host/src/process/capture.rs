//! Reads a command's output in bounded memory.

use std::collections::VecDeque;
use std::io::{self, Read, Write};
use std::sync::{Arc, Mutex, PoisonError, mpsc};
use std::time::Instant;

use crate::secrets::Secrets;

/// How much of each end of a stream is kept.
const KEPT: usize = 4 << 20;

/// A cut can split a secret, whose halves redaction would miss, so this much more goes on each side of it.
const MARGIN: usize = 16 << 10;

/// Stands where the middle of a long stream was.
pub const CUT: &str = "\n[the middle of this output was cut]\n";

pub struct Capture {
    ends: SharedEnds,
    closed: mpsc::Receiver<()>,
}

impl Capture {
    pub fn start(pipe: Option<impl Read + Send + 'static>) -> Self {
        let ends = SharedEnds::default();
        let (close, closed) = mpsc::channel();
        let mut sink = ends.clone();
        // Not scoped: a process that escaped us may hold the pipe open for ever.
        std::thread::spawn(move || {
            pipe.map(|mut pipe| io::copy(&mut pipe, &mut sink));
            close.send(()).ok();
        });
        Self { ends, closed }
    }

    /// What was read by the time that the pipe closed, or by `deadline`.
    pub fn finish(self, deadline: Instant, secrets: &Secrets) -> String {
        self.closed.recv_timeout(deadline.saturating_duration_since(Instant::now())).ok();
        std::mem::take(&mut *self.ends.0.lock().unwrap_or_else(PoisonError::into_inner)).into_text(secrets)
    }
}

#[derive(Default)]
struct Ends {
    head: Vec<u8>,
    tail: VecDeque<u8>,
    is_cut: bool,
}

impl Ends {
    fn push(&mut self, bytes: &[u8]) {
        let (head, tail) = bytes.split_at(bytes.len().min(KEPT - self.head.len()));
        self.head.extend(head);
        self.tail.extend(tail);
        let excess = self.tail.len().saturating_sub(KEPT);
        self.tail.drain(..excess);
        self.is_cut |= excess > 0;
    }

    fn into_text(self, secrets: &Secrets) -> String {
        let text = |bytes: &[u8]| secrets.redact(&String::from_utf8_lossy(bytes)).into_owned();
        let tail = Vec::from(self.tail);
        if !self.is_cut {
            return text(&[self.head, tail].concat());
        }
        let (head, tail) = (text(&self.head), text(&tail));
        let head = &head[..head.floor_char_boundary(head.len().saturating_sub(MARGIN))];
        let tail = &tail[tail.ceil_char_boundary(MARGIN)..];
        format!("{head}{CUT}{tail}")
    }
}

#[derive(Clone, Default)]
struct SharedEnds(Arc<Mutex<Ends>>);

impl Write for SharedEnds {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).push(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn text_of(parts: &[&[u8]]) -> String {
        let secrets = Secrets::default();
        secrets.keep("QQQQQQQQZZZZZZZZ");
        let mut ends = Ends::default();
        parts.iter().for_each(|part| ends.push(part));
        ends.into_text(&secrets)
    }

    #[test]
    fn redacts_across_reads_and_accepts_any_bytes() {
        assert_eq!(text_of(&[b"a QQQQ", b"QQQQZZZZZZZZ \xff"]), "a [redacted] \u{fffd}");
    }

    #[test]
    fn keeps_both_ends_and_no_half_of_a_secret_at_the_cut() {
        let filler = vec![b'.'; KEPT - "first".len() - 8];
        let secret = b"QQQQQQQQZZZZZZZZ";
        let text = text_of(&[b"first", &filler, secret, b"lost", secret, &filler, b"final"]);
        assert!(text.starts_with("first") && text.ends_with("final") && text.contains("was cut"));
        assert!(!text.contains('Q') && !text.contains('Z') && !text.contains("lost"));
    }
}
