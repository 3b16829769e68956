//! The clock and randomness: real, or fixed and recorded.

use ecow::EcoString;
use jiff::Timestamp;
use jiff::tz::TimeZone;
use rand_chacha::ChaCha20Rng;
use rand_chacha::rand_core::SeedableRng;
use rustc_hash::{FxHashMap, FxHashSet};
use sha2::{Digest, Sha256};

use super::{Context, Result, Str, Value, fmt};
use crate::diagnostic::Origin;

/// The fixed clock shows midnight on 2000-01-01.
const FIXED_CLOCK: Timestamp = Timestamp::constant(946_684_800, 0);
/// Differs from the fixed clock in every field of a date.
const VARIED_CLOCK: Timestamp = Timestamp::constant(1_321_362_855, 123_456_789);

const MAX_DRAWS: usize = 64;

/// Makes a render repeatable.
#[derive(Clone, Debug)]
pub struct Pure {
    /// Tells this render's random values from those of others, such as a release's name.
    pub seed: String,
    pub vary: Vary,
}

/// The impure calls that get other answers than usual. Text that changes depends on them.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Vary {
    Nothing,
    Everything,
    CallsAt(Origin),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Impurity {
    Clock,
    Random,
    Key,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ImpureCall {
    pub impurity: Impurity,
    pub function: EcoString,
    pub origin: Origin,
    /// The line of the file being rendered that led to the call; `origin` if it is in that file.
    pub via: Origin,
}

/// A whole number that came out as `2e+06`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Exponent {
    pub text: Str,
    pub origin: Origin,
}

/// What a pure render noticed, in order and without repeats.
#[derive(Default)]
pub struct Trace {
    pub impure_calls: Vec<ImpureCall>,
    pub exponents: Vec<Exponent>,
    seen_calls: FxHashSet<ImpureCall>,
    seen_exponents: FxHashSet<Exponent>,
    /// How often each site has asked for randomness.
    draws: FxHashMap<Vec<u8>, u64>,
}

impl Context<'_> {
    /// The clock. Like `random` and `key_material`, it marks the call as impure.
    pub fn now(&mut self) -> Timestamp {
        match self.note_call(Impurity::Clock) {
            None => Timestamp::now(),
            Some(false) => FIXED_CLOCK,
            Some(true) => VARIED_CLOCK,
        }
    }

    /// Go's `time.Local`; UTC in a pure render.
    pub fn local_zone(&self) -> TimeZone {
        if self.options.pure.is_some() { TimeZone::UTC } else { TimeZone::system() }
    }

    /// A generator for this one call.
    pub fn random(&mut self) -> Result<ChaCha20Rng> {
        self.generator(Impurity::Random)
    }

    /// What `make` draws. Where the answer is to vary, it differs from the usual one if it can,
    /// which a single draw among few outcomes would not ensure.
    pub fn draw<T: PartialEq>(&mut self, make: impl Fn(&mut ChaCha20Rng) -> T) -> Result<T> {
        let (mut random, usual) = self.generators(Impurity::Random)?;
        let usual = usual.map(|mut usual| make(&mut usual));
        let other =
            (0..MAX_DRAWS).map(|_| make(&mut random)).find(|drawn| Some(drawn) != usual.as_ref());
        Ok(other.unwrap_or_else(|| make(&mut random)))
    }

    /// Like `random`, for a call that makes a private key.
    pub fn key_material(&mut self) -> Result<ChaCha20Rng> {
        self.generator(Impurity::Key)
    }

    pub fn into_trace(self) -> Trace {
        self.trace
    }

    fn generator(&mut self, impurity: Impurity) -> Result<ChaCha20Rng> {
        self.generators(impurity).map(|(own, _)| own)
    }

    /// This call's generator, and the usual one if that is another.
    fn generators(&mut self, impurity: Impurity) -> Result<(ChaCha20Rng, Option<ChaCha20Rng>)> {
        let (Some(varies), Some(pure)) = (self.note_call(impurity), &self.options.pure) else {
            let mut seed = [0; 32];
            getrandom::fill(&mut seed).map_err(|error| error.to_string())?;
            return Ok((ChaCha20Rng::from_seed(seed), None));
        };
        let site = self.site.identity();
        let start = Sha256::new().chain_update(&site);
        let draws = self.trace.draws.entry(site).or_default();
        *draws += 1;
        let seeded = |varies: bool| {
            let hash =
                start.clone().chain_update([u8::from(varies)]).chain_update(draws.to_le_bytes());
            ChaCha20Rng::from_seed(hash.chain_update(&pure.seed).finalize().into())
        };
        Ok((seeded(varies), varies.then(|| seeded(false))))
    }

    /// Whether the call's answer is to vary; none if the render is not pure.
    fn note_call(&mut self, impurity: Impurity) -> Option<bool> {
        let vary = self.options.pure.as_ref()?.vary;
        let (function, origin) = (self.site.function.clone(), self.site.origin);
        let call = ImpureCall { impurity, function, origin, via: self.site.via.or(origin) };
        if self.trace.seen_calls.insert(call.clone()) {
            self.trace.impure_calls.push(call);
        }
        Some(vary == Vary::Everything || vary == Vary::CallsAt(origin))
    }

    /// Notes each of the `values` that is a whole number, yet has an exponent in `printed`.
    pub(super) fn note_exponents(
        &mut self,
        values: &[Value],
        printed: Option<&[u8]>,
        origin: Origin,
    ) {
        for value in values {
            if let Value::Float(number) = value
                && number.abs() >= 1e6
                && number.fract() == 0.0
            {
                let text = Str::from(fmt::format_float(*number, 'g', None));
                let shows =
                    printed.is_none_or(|printed| memchr::memmem::find(printed, &text).is_some());
                let exponent = Exponent { text, origin };
                if shows && self.trace.seen_exponents.insert(exponent.clone()) {
                    self.trace.exponents.push(exponent);
                }
            }
        }
    }
}
