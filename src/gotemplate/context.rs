//! What a function can ask of the render that calls it.

use jiff::Timestamp;
use jiff::tz::TimeZone;
use rand_chacha::ChaCha20Rng;
use rand_chacha::rand_core::SeedableRng;

use super::{MAX_TEXT, Result, Value};

/// Answers the functions made by `Function::hosted`: those that need files, a cluster or the like.
pub trait Host {
    fn call(&self, context: &mut Context<'_>, name: &str, args: &[Value]) -> Result<Value>;
}

pub struct Context<'a> {
    host: &'a dyn Host,
    function: &'a str,
}

impl<'a> Context<'a> {
    /// Call it before making a string or list of about `bytes` bytes, where that can be far more
    /// than the arguments hold. It fails past the limits of one value and of one render.
    pub fn reserve(&mut self, bytes: usize) -> Result<()> {
        if bytes > MAX_TEXT { Err("the result is too large".into()) } else { Ok(()) }
    }

    /// The clock. Like `random` and `key_material`, it marks the call as impure.
    pub fn now(&mut self) -> Timestamp {
        Timestamp::now()
    }

    /// Go's `time.Local`; UTC in a pure render.
    pub fn local_zone(&self) -> TimeZone {
        TimeZone::system()
    }

    /// A generator for this one call.
    pub fn random(&mut self) -> Result<ChaCha20Rng> {
        let mut seed = [0; 32];
        getrandom::fill(&mut seed).map_err(|error| error.to_string())?;
        Ok(ChaCha20Rng::from_seed(seed))
    }

    /// Like `random`, for a call that makes a private key.
    pub fn key_material(&mut self) -> Result<ChaCha20Rng> {
        self.random()
    }

    pub(super) fn ask_host(&mut self, args: &[Value]) -> Result<Value> {
        let (host, name) = (self.host, self.function);
        host.call(self, name, args)
    }
}
