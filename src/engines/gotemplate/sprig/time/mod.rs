//! Dates and durations.

mod duration;
mod layout;
mod methods;
mod moment;
mod read;

use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};

use super::numbers::clamped;
use crate::engines::gotemplate::Param::{self, Any, Str};
use crate::engines::gotemplate::{Context, Function, Result, Value};
use duration::{HOUR, MINUTE, SECOND};
use moment::{Moment, Zone};

const TIME: Param = Param::Named("time.Time");
const HTML_DATE: &str = "2006-01-02";
const OUT_OF_RANGE: &str = "the time is outside the years -9999 to 9999";

pub fn lookup(name: &str) -> Option<Function> {
    Some(match name {
        "now" => Function::new(&[], |cx, _| {
            Ok(Value::object(Moment { at: cx.now(), zone: Zone::Rules(cx.local_zone()) }))
        }),
        "date" => {
            Function::new(&[Str, Any], |cx, args| format(cx, &text(&args[0]), &args[1], "Local"))
        }
        "dateInZone" | "date_in_zone" => Function::new(&[Str, Any, Str], |cx, args| {
            format(cx, &text(&args[0]), &args[1], &text(&args[2]))
        }),
        "htmlDate" => Function::new(&[Any], |cx, args| format(cx, HTML_DATE, &args[0], "Local")),
        "htmlDateInZone" => {
            Function::new(&[Any, Str], |cx, args| format(cx, HTML_DATE, &args[0], &text(&args[1])))
        }
        "dateModify" | "date_modify" => Function::new(&[Str, TIME], |_, args| {
            shifted(&args[1], duration::parse(&text(&args[0])).unwrap_or(0))
        }),
        "mustDateModify" | "must_date_modify" => Function::new(&[Str, TIME], |_, args| {
            let change = duration::parse(&text(&args[0]));
            shifted(&args[1], change.ok_or("invalid duration; it should look like `-1.5h`")?)
        }),
        "toDate" => Function::new(&[Str, Str], |cx, args| {
            let time = parse_time(&text(&args[0]), &text(&args[1]), &cx.local_zone());
            Ok(time.unwrap_or_else(|| Value::object(Moment::ZERO)))
        }),
        "mustToDate" => Function::new(&[Str, Str], |cx, args| {
            let time = parse_time(&text(&args[0]), &text(&args[1]), &cx.local_zone());
            Ok(time.ok_or("the text is not a time in that layout")?)
        }),
        "unixEpoch" => {
            Function::new(&[TIME], |_, args| Ok(this(&args[0])?.unix().to_string().into()))
        }
        "ago" => Function::new(&[Any], |cx, args| {
            let then = instant(cx, &args[0])?;
            let elapsed = between(then, cx.now());
            let rounded = elapsed.checked_add(elapsed.signum() * SECOND / 2);
            Ok(duration::format(rounded.map_or(elapsed, |time| time / SECOND * SECOND)).into())
        }),
        "duration" => Function::new(&[Any], |_, args| {
            let seconds = int64(&args[0]).or(args[0].as_str().map(|text| clamped(text)));
            Ok(duration::format(seconds.unwrap_or(0).wrapping_mul(SECOND)).into())
        }),
        "durationRound" => Function::new(&[Any], duration_round),
        _ => return None,
    })
}

/// A `time.Time`, from text in one of Go's layouts. A text that names no zone is in `local`.
pub fn parse_time(layout: &str, text: &str, local: &TimeZone) -> Option<Value> {
    read::parse(layout, text, local).map(Value::object)
}

fn text(value: &Value) -> std::borrow::Cow<'_, str> {
    String::from_utf8_lossy(value.bytes())
}

fn int64(value: &Value) -> Option<i64> {
    (value.type_name() == "int64").then(|| value.integer())
}

fn this(value: &Value) -> Result<&Moment> {
    Ok(value.downcast().ok_or("it needs a time")?)
}

/// A time, or seconds since 1970. Anything else, even a float, means now.
fn instant(cx: &mut Context<'_>, value: &Value) -> Result<Timestamp> {
    match value.downcast::<Moment>() {
        Some(moment) => Ok(moment.at),
        None if matches!(value.type_name(), "int" | "int32" | "int64") => {
            Ok(Timestamp::from_second(value.integer()).map_err(|_| OUT_OF_RANGE)?)
        }
        None => Ok(cx.now()),
    }
}

/// The time between the two in nanoseconds, or as near as fits.
fn between(from: Timestamp, to: Timestamp) -> i64 {
    to.duration_since(from).as_nanos().clamp(i64::MIN.into(), i64::MAX.into()) as i64
}

fn format(cx: &mut Context<'_>, layout: &str, time: &Value, zone: &str) -> Result<Value> {
    // The database ignores case, and Go does not.
    let named = || TimeZone::get(zone).ok().filter(|found| found.iana_name() == Some(zone));
    let zone = if zone == "Local" { cx.local_zone() } else { named().unwrap_or(TimeZone::UTC) };
    Ok(Moment { at: instant(cx, time)?, zone: Zone::Rules(zone) }.format(layout).into())
}

fn shifted(time: &Value, nanoseconds: i64) -> Result<Value> {
    let Moment { at, zone } = this(time)?;
    let at = at.checked_add(SignedDuration::from_nanos(nanoseconds)).map_err(|_| OUT_OF_RANGE)?;
    Ok(Value::object(Moment { at, zone: zone.clone() }))
}

fn duration_round(cx: &mut Context<'_>, args: &[Value]) -> Result<Value> {
    const DAY: i64 = 24 * HOUR;
    let length = match args[0].downcast::<Moment>() {
        Some(moment) => Some(between(moment.at, cx.now())),
        None => int64(&args[0]).or_else(|| duration::parse(&args[0].as_str()?.lossy())),
    };
    let length = length.unwrap_or(0).saturating_abs();
    let units =
        [(365 * DAY, "y"), (30 * DAY, "mo"), (DAY, "d"), (HOUR, "h"), (MINUTE, "m"), (SECOND, "s")];
    let unit = units.into_iter().find(|(size, _)| length > *size);
    Ok(unit.map_or("0s".to_owned(), |(size, name)| format!("{}{name}", length / size)).into())
}
