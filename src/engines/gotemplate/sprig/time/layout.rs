//! Go's time layouts, which spell out how `Mon Jan 2 15:04:05 MST 2006` would look.

pub const MONTHS: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];
pub const WEEKDAYS: [&str; 7] =
    ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"];

#[derive(Clone, Copy, PartialEq)]
pub enum Item<'a> {
    Text(&'a str),
    Number {
        field: Field,
        width: usize,
        pad: char,
    },
    MonthName {
        short: bool,
    },
    WeekdayName {
        short: bool,
    },
    /// The words for before and after noon.
    Half([&'static str; 2]),
    ZoneName,
    /// `units` is 1 for hours alone, and 3 for hours, minutes and seconds.
    Offset {
        z_for_utc: bool,
        units: usize,
        colons: bool,
    },
    Fraction {
        mark: char,
        digits: usize,
        trimmed: bool,
    },
}

#[derive(Clone, Copy, PartialEq)]
pub enum Field {
    Year,
    ShortYear,
    Month,
    Day,
    YearDay,
    Hour,
    Hour12,
    Minute,
    Second,
}

/// A spelling comes before any that it starts with.
const NUMBERS: [(&str, Field); 16] = [
    ("2006", Field::Year),
    ("002", Field::YearDay),
    ("__2", Field::YearDay),
    ("01", Field::Month),
    ("02", Field::Day),
    ("_2", Field::Day),
    ("03", Field::Hour12),
    ("04", Field::Minute),
    ("05", Field::Second),
    ("06", Field::ShortYear),
    ("15", Field::Hour),
    ("1", Field::Month),
    ("2", Field::Day),
    ("3", Field::Hour12),
    ("4", Field::Minute),
    ("5", Field::Second),
];

const WORDS: [(&str, Item); 7] = [
    ("January", Item::MonthName { short: false }),
    ("Jan", Item::MonthName { short: true }),
    ("Monday", Item::WeekdayName { short: false }),
    ("Mon", Item::WeekdayName { short: true }),
    ("MST", Item::ZoneName),
    ("PM", Item::Half(["AM", "PM"])),
    ("pm", Item::Half(["am", "pm"])),
];

pub fn items(layout: &str) -> Vec<Item<'_>> {
    let mut items = Vec::new();
    let (mut start, mut at) = (0, 0);
    while let Some(c) = layout[at..].chars().next() {
        match placeholder(&layout[at..]) {
            Some((length, item)) => {
                items.extend((start < at).then(|| Item::Text(&layout[start..at])));
                items.push(item);
                at += length;
                start = at;
            }
            None => at += c.len_utf8(),
        }
    }
    items.extend((start < at).then(|| Item::Text(&layout[start..])));
    items
}

/// The placeholder that `text` starts with, and its length.
fn placeholder(text: &str) -> Option<(usize, Item<'static>)> {
    if let Some((word, item)) = WORDS.iter().find(|(word, _)| text.starts_with(word)) {
        // `Janet` and `Monkey` are just text.
        let runs_on = matches!(*word, "Jan" | "Mon")
            && text[word.len()..].starts_with(|c: char| c.is_ascii_lowercase());
        return (!runs_on).then_some((word.len(), *item));
    }
    if let Some((digits, field)) = NUMBERS.iter().find(|(digits, _)| text.starts_with(digits)) {
        let pad = if digits.starts_with('_') { ' ' } else { '0' };
        let item = Item::Number { field: *field, width: digits.len(), pad };
        return (!text.starts_with("_2006")).then_some((digits.len(), item));
    }
    if let Some(rest) = text.strip_prefix(['-', 'Z']) {
        let shapes = ["070000", "07:00:00", "0700", "07:00", "07"];
        let shape = shapes.into_iter().find(|shape| rest.starts_with(shape))?;
        let (units, colons) = (shape.replace(':', "").len() / 2, shape.contains(':'));
        return Some((
            shape.len() + 1,
            Item::Offset { z_for_utc: text.starts_with('Z'), units, colons },
        ));
    }
    let rest = text.strip_prefix(['.', ','])?;
    let digit = rest.chars().next().filter(|c| matches!(c, '0' | '9'))?;
    let after = rest.trim_start_matches(digit);
    let (mark, digits) = (text.chars().next()?, rest.len() - after.len());
    let item = Item::Fraction { mark, digits, trimmed: digit == '9' };
    (!after.starts_with(|c: char| c.is_ascii_digit())).then_some((digits + 1, item))
}
