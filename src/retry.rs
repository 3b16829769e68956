//! How long to wait before another attempt.

use std::time::{Duration, SystemTime};

use backon::{BackoffBuilder, ExponentialBuilder};
use http::HeaderMap;
use http::header::RETRY_AFTER;

/// The pauses before each of `retries` more attempts. They grow by `factor` from `first` to
/// `longest`, and each is then up to twice as long, so that clients do not return together.
pub fn back_off(
    [first, longest]: [Duration; 2],
    factor: f32,
    retries: u32,
) -> impl Iterator<Item = Duration> + Send {
    let pauses = ExponentialBuilder::new().with_min_delay(first).with_max_delay(longest);
    pauses.with_factor(factor).with_max_times(retries as usize).with_jitter().build()
}

/// What `Retry-After` asks for, as a count of seconds or a date.
pub fn asked_for(headers: &HeaderMap) -> Option<Duration> {
    let text = headers.get(RETRY_AFTER)?.to_str().ok()?.trim();
    text.parse().ok().map(Duration::from_secs).or_else(|| {
        let date = httpdate::parse_http_date(text).ok()?;
        Some(date.duration_since(SystemTime::now()).unwrap_or_default())
    })
}

/// A random time up to `most`, so that those who wait together do not return together.
pub fn jitter(most: Duration) -> Duration {
    most.mul_f64(f64::from(getrandom::u32().unwrap_or(0)) / f64::from(u32::MAX))
}
