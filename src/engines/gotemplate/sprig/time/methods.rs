//! What templates can call on a time, a month, a weekday and a duration.

use jiff::civil::DateTime;
use jiff::{SignedDuration, Span};

use super::duration::{self, HOUR, MINUTE, SECOND};
use super::layout::{MONTHS, WEEKDAYS};
use super::moment::{Moment, Zone};
use super::{OUT_OF_RANGE, TIME, between, shifted, text, this};
use crate::engines::gotemplate::Param::{self, Int};
use crate::engines::gotemplate::{Function, Object, Result, Str, Type, Value};

const DURATION_PARAM: Param = Param::Named("time.Duration");

const MONTH: Type =
    Type { name: "time.Month", method: string_method, string: Some(month_name), ..Type::INT };
const WEEKDAY: Type = Type {
    name: "time.Weekday",
    method: string_method,
    string: Some(|day| WEEKDAYS[day.integer() as usize].into()),
    ..Type::INT
};
const DURATION: Type = Type {
    name: "time.Duration",
    method: duration_method,
    string: Some(|length| duration::format(length.integer()).into()),
    ..Type::INT64
};

impl Object for Moment {
    fn type_name(&self) -> &'static str {
        "time.Time"
    }

    fn string(&self) -> Option<Str> {
        Some(self.format("2006-01-02 15:04:05.999999999 -0700 MST").into())
    }

    fn json(&self) -> Option<Value> {
        Some(self.format("2006-01-02T15:04:05.999999999Z07:00").into())
    }

    fn method(&self, name: &str) -> Option<Function> {
        Some(match name {
            "Year" => Function::new(&[], |_, args| part(args, &Type::INT, |at| at.year().into())),
            "Month" => Function::new(&[], |_, args| part(args, &MONTH, |at| at.month().into())),
            "Day" => Function::new(&[], |_, args| part(args, &Type::INT, |at| at.day().into())),
            "Hour" => Function::new(&[], |_, args| part(args, &Type::INT, |at| at.hour().into())),
            "Minute" => {
                Function::new(&[], |_, args| part(args, &Type::INT, |at| at.minute().into()))
            }
            "Second" => {
                Function::new(&[], |_, args| part(args, &Type::INT, |at| at.second().into()))
            }
            "Nanosecond" => {
                Function::new(&[], |_, args| part(args, &Type::INT, DateTime::subsec_nanosecond))
            }
            "YearDay" => {
                Function::new(&[], |_, args| part(args, &Type::INT, |at| at.day_of_year().into()))
            }
            "Weekday" => Function::new(&[], |_, args| {
                part(args, &WEEKDAY, |at| at.weekday().to_sunday_zero_offset().into())
            }),
            "Unix" => Function::new(&[], |_, args| since_1970(args, SECOND)),
            "UnixMilli" => Function::new(&[], |_, args| since_1970(args, 1_000_000)),
            "UnixMicro" => Function::new(&[], |_, args| since_1970(args, 1000)),
            "UnixNano" => Function::new(&[], |_, args| since_1970(args, 1)),
            "Format" => Function::new(&[Param::Str], |_, args| {
                Ok(this(&args[0])?.format(&text(&args[1])).into())
            }),
            "UTC" => Function::new(&[], |_, args| in_zone(args, Zone::UTC)),
            "Local" => Function::new(&[], |cx, args| in_zone(args, Zone::Rules(cx.local_zone()))),
            "IsZero" => {
                Function::new(&[], |_, args| Ok((this(&args[0])?.at == Moment::ZERO.at).into()))
            }
            "After" => Function::new(&[TIME], |_, args| Ok((lead(args)? > 0).into())),
            "Before" => Function::new(&[TIME], |_, args| Ok((lead(args)? < 0).into())),
            "Equal" => Function::new(&[TIME], |_, args| Ok((lead(args)? == 0).into())),
            "Compare" => Function::new(&[TIME], |_, args| Ok(Value::int(lead(args)?.signum()))),
            "Sub" => Function::new(&[TIME], |_, args| Ok(Value::Int(lead(args)?, &DURATION))),
            "Add" => {
                Function::new(&[DURATION_PARAM], |_, args| shifted(&args[0], args[1].integer()))
            }
            "Truncate" => Function::new(&[DURATION_PARAM], |_, args| {
                let age = this(&args[0])?.at.duration_since(Moment::ZERO.at).as_nanos();
                shifted(&args[0], -age.rem_euclid(args[1].integer().max(1).into()) as i64)
            }),
            "AddDate" => Function::new(&[Int, Int, Int], |_, args| {
                let [years, months, days] = [1, 2, 3].map(|at| args[at].integer());
                Ok(Value::object(
                    add_date(this(&args[0])?, years, months, days).ok_or(OUT_OF_RANGE)?,
                ))
            }),
            _ => return string_method(name),
        })
    }
}

/// A `range` over a month counts from 0, which is none.
fn month_name(month: &Value) -> Str {
    match month.integer() {
        number @ 1..=12 => MONTHS[number as usize - 1].into(),
        number => format!("%!Month({number})").into(),
    }
}

fn string_method(name: &str) -> Option<Function> {
    let string = Function::new(&[], |_, args| Ok(args[0].stringer().unwrap_or_default().into()));
    (name == "String").then_some(string)
}

fn duration_method(name: &str) -> Option<Function> {
    fn measured(args: &[Value], unit: i64) -> Result<Value> {
        let length = args[0].integer();
        Ok(Value::Float((length / unit) as f64 + (length % unit) as f64 / unit as f64))
    }
    Some(match name {
        "Hours" => Function::new(&[], |_, args| measured(args, HOUR)),
        "Minutes" => Function::new(&[], |_, args| measured(args, MINUTE)),
        "Seconds" => Function::new(&[], |_, args| measured(args, SECOND)),
        "Milliseconds" => {
            Function::new(&[], |_, args| Ok(Value::int64(args[0].integer() / 1_000_000)))
        }
        "Microseconds" => Function::new(&[], |_, args| Ok(Value::int64(args[0].integer() / 1000))),
        "Nanoseconds" => Function::new(&[], |_, args| Ok(Value::int64(args[0].integer()))),
        _ => return string_method(name),
    })
}

fn part(args: &[Value], ty: &'static Type, of: fn(DateTime) -> i32) -> Result<Value> {
    Ok(Value::Int(of(this(&args[0])?.civil()).into(), ty))
}

fn since_1970(args: &[Value], unit: i64) -> Result<Value> {
    Ok(Value::int64(this(&args[0])?.at.as_nanosecond().div_euclid(unit.into()) as i64))
}

fn in_zone(args: &[Value], zone: Zone) -> Result<Value> {
    Ok(Value::object(Moment { at: this(&args[0])?.at, zone }))
}

/// How far the receiver is ahead of the argument.
fn lead(args: &[Value]) -> Result<i64> {
    Ok(between(this(&args[1])?.at, this(&args[0])?.at))
}

/// Days past the end of a month run on into the next.
fn add_date(moment: &Moment, years: i64, months: i64, days: i64) -> Option<Moment> {
    let civil = moment.civil();
    let months = Span::new().try_months(years.checked_mul(12)?.checked_add(months)?).ok()?;
    let seconds = days.checked_add(i64::from(civil.day()) - 1)?.checked_mul(86_400)?;
    let first = civil.first_of_month().checked_add(months).ok()?;
    let civil = first.checked_add(SignedDuration::from_secs(seconds)).ok()?;
    Some(Moment { at: moment.zone.rules().to_timestamp(civil).ok()?, zone: moment.zone.clone() })
}
