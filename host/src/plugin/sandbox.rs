//! One call's world: its limits, and the little that it can reach.

use std::time::{Duration, Instant};

use wasmtime::component::{HasSelf, Instance, Linker, Resource, ResourceTable};
use wasmtime::{Engine, ResourceLimiter, Store, Trap, UpdateDeadline, bail};
use wasmtime_wasi::p2::DynPollable;
use wasmtime_wasi::p2::pipe::MemoryOutputPipe;
use wasmtime_wasi::{WasiCtx, WasiCtxView, WasiView};

use super::Plugin;
use super::bindings::shared::Shared;
use super::capabilities::Capabilities;
use crate::plugin::Services;
use crate::{Error, Result, text};

/// Time spent waiting for a model or an agent does not count.
pub const DEADLINE: Duration = Duration::from_secs(10);
pub const MAX_MEMORY: usize = 256 << 20;
pub const MAX_OUTPUT: usize = 32 << 20;
const MAX_PRINTED: usize = 64 << 10;

/// What each call may use.
pub fn limits() -> serde_json::Value {
    serde_json::json!({"seconds": DEADLINE.as_secs(), "memory_mib": MAX_MEMORY >> 20, "output_mib": MAX_OUTPUT >> 20})
}

pub struct Sandbox {
    capabilities: Capabilities,
    allowance: Allowance,
    wasi: WasiCtx,
    resources: ResourceTable,
}

pub fn linker(engine: &Engine, with_wasi: bool) -> wasmtime::Result<Linker<Sandbox>> {
    let mut linker = Linker::new(engine);
    Shared::add_to_linker::<_, HasSelf<_>>(&mut linker, |sandbox: &mut Sandbox| &mut sandbox.capabilities)?;
    if with_wasi {
        wasmtime_wasi::p2::add_to_linker_sync(&mut linker)?;
        forbid_sleep(&mut linker)?;
    }
    Ok(linker)
}

/// A sleep happens in the host, where the deadline could not interrupt it.
fn forbid_sleep(linker: &mut Linker<Sandbox>) -> wasmtime::Result<()> {
    let mut clock = linker.allow_shadowing(true).instance("wasi:clocks/monotonic-clock@0.2.12")?;
    let started = Instant::now();
    clock.func_wrap("now", move |_, ()| Ok((started.elapsed().as_nanos() as u64,)))?;
    clock.func_wrap("resolution", |_, ()| Ok((1_u64,)))?;
    for name in ["subscribe-instant", "subscribe-duration"] {
        clock.func_wrap(name, |_, (_,): (u64,)| -> wasmtime::Result<(Resource<DynPollable>,)> {
            bail!("it tried to sleep")
        })?;
    }
    Ok(())
}

impl Plugin {
    /// Runs `call` on a fresh instance. `call` also gets the plugin's settings, as JSON.
    pub(super) fn call<T>(
        &self,
        services: &Services,
        call: impl FnOnce(&mut Store<Sandbox>, &Instance, &str) -> wasmtime::Result<Result<T, String>>,
    ) -> Result<T> {
        let loaded = self.load()?;
        let printed = MemoryOutputPipe::new(MAX_PRINTED);
        let mut wasi = WasiCtx::builder();
        wasi.stderr(printed.clone()).allow_tcp(false).allow_udp(false).allow_ip_name_lookup(false);
        let sandbox = Sandbox {
            capabilities: Capabilities::new(self, services.clone(), self.runtime.events.clone()),
            allowance: Allowance(MAX_MEMORY),
            wasi: wasi.build(),
            resources: ResourceTable::new(),
        };
        let mut store = Store::new(loaded.engine(), sandbox);
        store.limiter(|sandbox| &mut sandbox.allowance);
        store.set_hostcall_fuel(MAX_OUTPUT);
        store.set_epoch_deadline(1);
        let started = Instant::now();
        store.epoch_deadline_callback(move |store| {
            if started.elapsed() > DEADLINE + store.data().capabilities.waited {
                bail!("it ran past its deadline of {} s", DEADLINE.as_secs());
            }
            Ok(UpdateDeadline::Continue(1))
        });

        let settings = serde_json::Value::from(self.settings.clone()).to_string();
        match loaded.instantiate(&mut store).and_then(|instance| call(&mut store, &instance, &settings)) {
            Ok(Ok(value)) => Ok(value),
            Ok(Err(message)) => Err(self.refusal(&message)),
            Err(error) => {
                let printed = String::from_utf8_lossy(&printed.contents()).into_owned();
                Err(self.stopped(&error, store.into_data().capabilities.panic.unwrap_or(printed)))
            }
        }
    }

    fn refusal(&self, message: &str) -> Error {
        let (name, message) = (self.name(), text::one_line(message, 500));
        match message.strip_prefix("bad config: ") {
            Some(cause) if self.is_profile => super::profiles::mistake(name, cause),
            Some(cause) => Error::usage(format!("plugins.{name}.config: {cause}")).hint("Mend that setting."),
            None => self.fault(format!("gave up: {message}")),
        }
    }

    fn stopped(&self, error: &wasmtime::Error, last_words: String) -> Error {
        if let Some(denial) = error.downcast_ref::<Error>() {
            return denial.clone();
        }
        let last_words = text::one_line(text::tail(&last_words, 1000), 1000);
        let cause = error.root_cause().to_string();
        self.fault(match error.downcast_ref::<Trap>() {
            Some(Trap::StackOverflow) => "was stopped: it overflowed its stack".into(),
            Some(_) if !last_words.is_empty() => format!("crashed: {last_words}"),
            Some(trap) => format!("crashed: {trap}"),
            None if cause.contains("fuel") => format!("was stopped: its output is over {} MiB", MAX_OUTPUT >> 20),
            None => format!("was stopped: {cause} {last_words}").trim_end().into(),
        })
    }
}

impl WasiView for Sandbox {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        WasiCtxView { ctx: &mut self.wasi, table: &mut self.resources }
    }
}

/// The bytes left to all of an instance's memories and tables together.
struct Allowance(usize);

impl Allowance {
    fn spend(&mut self, bytes: usize) -> wasmtime::Result<bool> {
        let Some(left) = self.0.checked_sub(bytes) else { bail!("it wanted over {} MiB of memory", MAX_MEMORY >> 20) };
        self.0 = left;
        Ok(true)
    }
}

impl ResourceLimiter for Allowance {
    fn memory_growing(&mut self, current: usize, desired: usize, _: Option<usize>) -> wasmtime::Result<bool> {
        self.spend(desired.saturating_sub(current))
    }

    fn table_growing(&mut self, current: usize, desired: usize, _: Option<usize>) -> wasmtime::Result<bool> {
        self.spend(desired.saturating_sub(current).saturating_mul(size_of::<usize>()))
    }
}
