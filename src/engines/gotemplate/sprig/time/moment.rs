//! An instant in a time zone, and how a layout prints it.

use std::fmt::Write;

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::{Offset, TimeZone};

use super::layout::{self, Field, Item, MONTHS, WEEKDAYS};

#[derive(Clone, Debug, PartialEq)]
pub struct Moment {
    pub at: Timestamp,
    pub zone: Zone,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Zone {
    Rules(TimeZone),
    /// An offset read from text, with its abbreviation if the text had one.
    Fixed(Offset, String),
}

impl Zone {
    pub const UTC: Self = Self::Rules(TimeZone::UTC);

    pub fn rules(&self) -> TimeZone {
        match self {
            Self::Rules(rules) => rules.clone(),
            Self::Fixed(offset, _) => offset.to_time_zone(),
        }
    }
}

impl Moment {
    /// Go's zero time: the start of the year 1.
    pub const ZERO: Self = Self { at: Timestamp::constant(-62_135_596_800, 0), zone: Zone::UTC };

    pub fn civil(&self) -> DateTime {
        self.zone.rules().to_datetime(self.at)
    }

    pub fn unix(&self) -> i64 {
        self.at.as_second() - i64::from(self.at.subsec_nanosecond() < 0)
    }

    pub fn format(&self, layout: &str) -> String {
        let (offset, zone_name) = match &self.zone {
            Zone::Fixed(offset, name) => (*offset, name.clone()),
            Zone::Rules(rules) => {
                let info = rules.to_offset_info(self.at);
                (info.offset(), info.abbreviation().to_owned())
            }
        };
        let civil = offset.to_datetime(self.at);
        let mut out = String::new();
        let shortened = |name: &'static str, short| if short { &name[..3] } else { name };
        for item in layout::items(layout) {
            match item {
                Item::Text(text) => out += text,
                Item::Number { field, width, pad } => {
                    let value = value_of(field, civil);
                    let digits = value.abs().to_string();
                    out.extend((value < 0).then_some('-'));
                    out.extend(std::iter::repeat_n(pad, width.saturating_sub(digits.len())));
                    out += &digits;
                }
                Item::MonthName { short } => {
                    out += shortened(MONTHS[civil.month() as usize - 1], short);
                }
                Item::WeekdayName { short } => {
                    let day = civil.weekday().to_sunday_zero_offset();
                    out += shortened(WEEKDAYS[day as usize], short);
                }
                Item::Half(words) => out += words[usize::from(civil.hour() >= 12)],
                Item::ZoneName if zone_name.is_empty() => push_offset(&mut out, offset, 2, false),
                Item::ZoneName => out += &zone_name,
                Item::Offset { z_for_utc: true, .. } if offset.is_zero() => out.push('Z'),
                Item::Offset { units, colons, .. } => push_offset(&mut out, offset, units, colons),
                Item::Fraction { mark, digits, trimmed } => {
                    let all = format!("{:09}", civil.subsec_nanosecond());
                    let shown = &all[..digits.min(9)];
                    let shown = if trimmed { shown.trim_end_matches('0') } else { shown };
                    out.extend((!shown.is_empty()).then_some(mark));
                    out += shown;
                }
            }
        }
        out
    }
}

fn value_of(field: Field, civil: DateTime) -> i16 {
    match field {
        Field::Year => civil.year(),
        Field::ShortYear => civil.year().max(0) % 100,
        Field::Month => civil.month().into(),
        Field::Day => civil.day().into(),
        Field::YearDay => civil.day_of_year(),
        Field::Hour => civil.hour().into(),
        Field::Hour12 => ((civil.hour() + 11) % 12 + 1).into(),
        Field::Minute => civil.minute().into(),
        Field::Second => civil.second().into(),
    }
}

fn push_offset(out: &mut String, offset: Offset, units: usize, colons: bool) {
    let seconds = offset.seconds().abs();
    out.push(if offset.is_negative() { '-' } else { '+' });
    for (at, value) in [seconds / 3600, seconds / 60 % 60, seconds % 60][..units].iter().enumerate()
    {
        let _ = write!(out, "{}{value:02}", if colons && at > 0 { ":" } else { "" });
    }
}
