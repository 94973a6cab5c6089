//! Sleeps until a pull request changes.

use std::time::Duration;

use jiff::Timestamp;

use crate::Result;
use crate::config::WaitConfig;
use crate::forge::Pulse;
use crate::pull::PullRequest;

/// Requests kept back for the round that ends the wait, and for others who use the token.
const RESERVE: u64 = 50;
const MAX_FAILED_POLLS: u32 = 5;

pub struct Watch<'a> {
    pull: &'a PullRequest,
    last: Option<Pulse>,
    /// `last` was taken after the change that it showed, and nothing has been done since.
    is_current: bool,
    announced: String,
}

impl<'a> Watch<'a> {
    pub fn new(pull: &'a PullRequest) -> Self {
        Self { pull, last: None, is_current: false, announced: String::new() }
    }

    /// Takes the present as what later polls are compared with.
    pub fn mark(&mut self) -> Result<()> {
        if !std::mem::take(&mut self.is_current) {
            self.last = Some(self.pull.forge.pulse(self.pull.number)?);
        }
        Ok(())
    }

    /// Returns once something has changed, and at `until` at the latest.
    pub fn wait(&mut self, on: &str, until: Timestamp, age: Duration) -> Result<()> {
        if std::mem::replace(&mut self.announced, on.into()) != on {
            self.pull.events().stage(format!("Waiting for {on}"));
        }
        let (started, mut failures) = (std::time::Instant::now(), 0);
        loop {
            let time_to =
                |time: Timestamp| Duration::try_from(time.duration_since(Timestamp::now())).unwrap_or_default();
            let is_free = self.last.as_ref().is_some_and(|last| last.is_free);
            let refill = self.last.as_ref().and_then(|last| last.quota).filter(|(left, _)| *left < RESERVE);
            let pause = poll_interval(&self.pull.session.config.wait, is_free, age + started.elapsed())
                .max(refill.map(|(_, at)| time_to(at)).unwrap_or_default());
            std::thread::sleep(pause.min(time_to(until)));
            match self.pull.forge.pulse(self.pull.number) {
                Ok(pulse) => {
                    self.is_current = self.last.as_ref().is_none_or(|last| last.digest != pulse.digest);
                    (self.last, failures) = (Some(pulse), 0);
                }
                Err(error) if failures == MAX_FAILED_POLLS => return Err(error),
                Err(error) => {
                    failures += 1;
                    self.pull.events().debug(format!("a poll failed: {error}"));
                }
            }
            if self.is_current || Timestamp::now() >= until {
                return Ok(());
            }
        }
    }
}

/// How long to sleep between polls. Where each one is charged, the pace slows as the head ages.
fn poll_interval(settings: &WaitConfig, is_free: bool, age: Duration) -> Duration {
    if is_free { settings.poll } else { (Duration::from_secs(30) + age / 10).min(Duration::from_secs(90)) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn charged_polls_back_off_with_age() {
        let seconds = |is_free, age| poll_interval(&WaitConfig::default(), is_free, Duration::from_secs(age)).as_secs();
        assert_eq!(
            [seconds(true, 9999), seconds(false, 0), seconds(false, 300), seconds(false, 9999)],
            [3, 30, 60, 90]
        );
    }
}
