//! Reads a time that is written in a given layout.

use jiff::civil::{Date, Time};
use jiff::tz::{Offset, TimeZone};

use super::layout::{self, Field, Item, MONTHS, WEEKDAYS};
use super::moment::{Moment, Zone};

/// A time that names no zone is in `local`.
pub fn parse(layout: &str, text: &str, local: &TimeZone) -> Option<Moment> {
    let items = layout::items(layout);
    let mut parser = TimeParser { rest: text, ..TimeParser::default() };
    for (at, item) in items.iter().enumerate() {
        parser.item(*item)?;
        // Seconds may have a fraction even if the layout shows none.
        let mut later = items[at + 1..].iter().filter(|item| !matches!(item, Item::Text(_)));
        if matches!(item, Item::Number { field: Field::Second, .. })
            && !matches!(later.next(), Some(Item::Fraction { .. }))
        {
            parser.fraction(None);
        }
    }
    parser.rest.is_empty().then(|| parser.moment(local))?
}

#[derive(Default)]
struct TimeParser<'a> {
    rest: &'a str,
    year: i16,
    month: Option<i8>,
    day: Option<i8>,
    year_day: Option<i16>,
    hour: i8,
    is_afternoon: Option<bool>,
    minute: i8,
    second: i8,
    nanosecond: i32,
    offset: Option<i32>,
    zone_name: &'a str,
}

impl<'a> TimeParser<'a> {
    fn item(&mut self, item: Item) -> Option<()> {
        match item {
            Item::Text(text) => self.text(text)?,
            Item::Number { field, width, pad } => self.field(field, width, pad)?,
            Item::MonthName { short } => self.month = Some(self.name(&MONTHS, short)? as i8 + 1),
            Item::WeekdayName { short } => drop(self.name(&WEEKDAYS, short)?),
            Item::Half(words) => {
                self.is_afternoon = Some(words.iter().position(|word| self.eat(word))? == 1);
            }
            Item::ZoneName => self.zone_name = self.take(zone_name_length(self.rest)?)?,
            Item::Offset { z_for_utc: true, .. } if self.eat("Z") => self.zone_name = "UTC",
            Item::Offset { units, colons, .. } => {
                let sign = [("+", 1), ("-", -1)].into_iter().find(|(sign, _)| self.eat(sign))?.1;
                let mut seconds = 0;
                for (unit, most) in [(3600, 24), (60, 60), (1, 60)].into_iter().take(units) {
                    if colons && unit < 3600 && !self.eat(":") {
                        return None;
                    }
                    seconds += unit * i32::from(self.number(2, 2).filter(|n| *n <= most)?);
                }
                self.offset = Some(sign * seconds);
            }
            Item::Fraction { trimmed: true, .. } => drop(self.fraction(None)),
            Item::Fraction { digits, .. } => self.fraction(Some(digits))?,
        }
        Some(())
    }

    fn eat(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    fn take(&mut self, bytes: usize) -> Option<&'a str> {
        let (taken, rest) = self.rest.split_at_checked(bytes)?;
        self.rest = rest;
        Some(taken)
    }

    /// A run of spaces matches any other, and the end of the text.
    fn text(&mut self, mut text: &str) -> Option<()> {
        while let Some(c) = text.chars().next() {
            if c == ' ' && (self.rest.is_empty() || self.rest.starts_with(' ')) {
                (text, self.rest) = (text.trim_start_matches(c), self.rest.trim_start_matches(c));
            } else {
                (text, self.rest) = (&text[c.len_utf8()..], self.rest.strip_prefix(c)?);
            }
        }
        Some(())
    }

    fn name(&mut self, names: &[&str], short: bool) -> Option<usize> {
        names.iter().position(|name| {
            let name = if short { &name[..3] } else { name };
            self.rest.get(..name.len()).is_some_and(|head| head.eq_ignore_ascii_case(name))
                && self.take(name.len()).is_some()
        })
    }

    fn number(&mut self, least: usize, most: usize) -> Option<i16> {
        let digits = self.rest.bytes().take(most).take_while(u8::is_ascii_digit).count();
        self.take(digits).filter(|_| digits >= least)?.parse().ok()
    }

    fn field(&mut self, field: Field, width: usize, pad: char) -> Option<()> {
        if pad == ' ' {
            let spaces = self.rest.bytes().take(width - 1).take_while(|b| *b == b' ').count();
            self.take(spaces)?;
        }
        let least = if pad == ' ' || field == Field::Hour { 1 } else { width };
        let value = self.number(least, width.max(2))?;
        let within =
            |range: std::ops::RangeInclusive<i16>| range.contains(&value).then_some(value as i8);
        match field {
            Field::Year => self.year = value,
            Field::ShortYear => self.year = value + if value >= 69 { 1900 } else { 2000 },
            Field::Month => self.month = Some(within(1..=12)?),
            Field::Day => self.day = Some(value as i8),
            Field::YearDay => self.year_day = Some(value),
            Field::Hour => self.hour = within(0..=23)?,
            Field::Hour12 => self.hour = within(0..=12)?,
            Field::Minute => self.minute = within(0..=59)?,
            Field::Second => self.second = within(0..=59)?,
        }
        Some(())
    }

    /// Reads nothing if there is no fraction of the wanted length.
    fn fraction(&mut self, wanted: Option<usize>) -> Option<()> {
        let rest = self.rest.strip_prefix(['.', ','])?;
        let present = rest.bytes().take_while(u8::is_ascii_digit).count();
        let length = Some(wanted.unwrap_or(present)).filter(|n| (1..=present).contains(n))?;
        self.nanosecond = format!("{:0<9.9}", &rest[..length]).parse().ok()?;
        self.rest = &rest[length..];
        Some(())
    }

    fn date(&self) -> Option<Date> {
        let Some(year_day) = self.year_day else {
            return Date::new(self.year, self.month.unwrap_or(1), self.day.unwrap_or(1)).ok();
        };
        let date = Date::new(self.year, 1, 1).ok()?.with().day_of_year(year_day).build().ok()?;
        let agrees = |given: Option<i8>, actual| given.is_none_or(|given| given == actual);
        (agrees(self.month, date.month()) && agrees(self.day, date.day())).then_some(date)
    }

    fn moment(&self, local: &TimeZone) -> Option<Moment> {
        let hour = match (self.is_afternoon, self.hour) {
            (Some(true), hour @ ..12) => hour + 12,
            (Some(false), 12) => 0,
            (_, hour) => hour,
        };
        let time = Time::new(hour, self.minute, self.second, self.nanosecond).ok()?;
        let civil = self.date()?.to_datetime(time);
        if self.zone_name == "UTC" {
            return Some(Moment { at: Offset::UTC.to_timestamp(civil).ok()?, zone: Zone::UTC });
        }
        let at = match self.offset {
            Some(seconds) => Offset::from_seconds(seconds).ok()?.to_timestamp(civil).ok()?,
            None => local.to_timestamp(civil).ok()?,
        };
        let info = local.to_offset_info(at);
        if self.offset.is_none_or(|seconds| seconds == info.offset().seconds())
            && ["", info.abbreviation()].contains(&self.zone_name)
        {
            return Some(Moment { at, zone: Zone::Rules(local.clone()) });
        }
        // An abbreviation says nothing of the offset, so the time is taken as UTC.
        let at = if self.offset.is_some() { at } else { Offset::UTC.to_timestamp(civil).ok()? };
        let hours = self.zone_name.strip_prefix("GMT").and_then(|hours| hours.parse::<i32>().ok());
        let offset = Offset::from_seconds(self.offset.unwrap_or(hours.unwrap_or(0) * 3600)).ok()?;
        Some(Moment { at, zone: Zone::Fixed(offset, self.zone_name.into()) })
    }
}

/// How much of `text` looks like a zone's abbreviation.
fn zone_name_length(text: &str) -> Option<usize> {
    let signed_hours = |text: &str| {
        let rest = text.strip_prefix(['+', '-'])?;
        let digits = rest.bytes().take_while(u8::is_ascii_digit).count();
        rest[..digits].parse::<u32>().is_ok_and(|hours| hours <= 23).then_some(digits + 1)
    };
    let capitals = text.bytes().take_while(u8::is_ascii_uppercase).count();
    match capitals {
        _ if text.len() < 3 => None,
        _ if text.starts_with("UTC") => Some(3),
        _ if text.starts_with("GMT") => Some(3 + signed_hours(&text[3..]).unwrap_or(0)),
        _ if text.starts_with("ChST") || text.starts_with("MeST") => Some(4),
        0 => signed_hours(text),
        3 => Some(3),
        4 | 5 if text[..capitals].ends_with('T') || &text[..capitals] == "WITA" => Some(capitals),
        _ => None,
    }
}
