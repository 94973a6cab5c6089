//! The library's one way to tell what is happening.

use std::sync::Arc;
use std::time::Duration;

use crate::Error;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Event {
    /// Work that may take a while has begun.
    Stage(String),
    /// A command has ended.
    Step {
        name: String,
        passed: bool,
        took: Duration,
    },
    /// Something to know, which changes no result.
    Note(String),
    Warning(String),
    /// A plugin or a service failed, and the run goes on without it.
    Fault(Error),
    Debug(String),
}

/// Where events go. Clones share the listener.
#[derive(Clone)]
pub struct Events(Arc<dyn Fn(Event) + Send + Sync>);

impl Events {
    pub fn to(listener: impl Fn(Event) + Send + Sync + 'static) -> Self {
        Self(Arc::new(listener))
    }

    /// Events that say which of several subjects they are about.
    pub fn about(&self, subject: String) -> Self {
        let all = self.clone();
        Self::to(move |mut event| {
            let (Event::Stage(text)
            | Event::Note(text)
            | Event::Warning(text)
            | Event::Debug(text)
            | Event::Step { name: text, .. }
            | Event::Fault(Error { cause: text, .. })) = &mut event;
            text.insert_str(0, &format!("{subject}: "));
            all.emit(event);
        })
    }

    pub fn without_faults(&self) -> Self {
        let all = self.clone();
        Self::to(move |event| {
            all.emit(if let Event::Fault(fault) = event { Event::Debug(fault.to_string()) } else { event })
        })
    }

    /// For a rehearsal, of which nothing but debugging output is worth telling.
    pub fn only_debug(&self) -> Self {
        let all = self.clone();
        Self::to(move |event| {
            if matches!(event, Event::Debug(_)) {
                all.emit(event);
            }
        })
    }

    pub fn emit(&self, event: Event) {
        (self.0)(event);
    }

    pub fn stage(&self, text: impl Into<String>) {
        self.emit(Event::Stage(text.into()));
    }

    pub fn note(&self, text: impl Into<String>) {
        self.emit(Event::Note(text.into()));
    }

    pub fn warn(&self, text: impl Into<String>) {
        self.emit(Event::Warning(text.into()));
    }

    pub fn fault(&self, error: Error) {
        self.emit(Event::Fault(error));
    }

    pub fn debug(&self, text: impl Into<String>) {
        self.emit(Event::Debug(text.into()));
    }
}
