//! The order of a map's keys.

use std::cmp::Ordering;

use crate::yaml::Entry;

pub fn for_review(entries: &mut [&Entry], is_root: bool) {
    let rank = |entry: &Entry| match entry.key.text.as_str() {
        "apiVersion" => 0,
        "kind" => 1,
        "metadata" => 2,
        _ => 3,
    };
    entries.sort_unstable_by(|a, b| a.key.text.cmp(&b.key.text));
    if is_root {
        entries.sort_by_key(|entry| rank(entry));
    }
}

/// A version of go-yaml.
#[derive(Clone, Copy, PartialEq)]
pub enum Go {
    V2,
    /// In go-yaml v3, letters come first after a digit.
    V3,
}

/// go-yaml's order, in which `a2` precedes `a10`.
///
/// It has cycles (`v10`, `v1beta1`, `v2`), on which the standard sort may panic, so this is a merge
/// sort of our own. Starting from byte order makes the result depend on the keys alone.
pub fn natural(entries: &mut [&Entry], go: Go) {
    entries.sort_unstable_by(|a, b| a.key.text.cmp(&b.key.text));
    merge_sort(entries, go);
}

fn merge_sort(entries: &mut [&Entry], go: Go) {
    let in_order = |a: &Entry, b: &Entry| compare(&a.key.text, &b.key.text, go).is_le();
    if entries.is_sorted_by(|a, b| in_order(a, b)) {
        return;
    }
    let middle = entries.len() / 2;
    merge_sort(&mut entries[..middle], go);
    merge_sort(&mut entries[middle..], go);
    let left = entries[..middle].to_vec();
    let (mut write, mut right) = (0, middle);
    for entry in left {
        while right < entries.len() && !in_order(entry, entries[right]) {
            entries[write] = entries[right];
            (write, right) = (write + 1, right + 1);
        }
        entries[write] = entry;
        write += 1;
    }
}

fn compare(a: &str, b: &str, go: Go) -> Ordering {
    let shared =
        a.floor_char_boundary(a.bytes().zip(b.bytes()).take_while(|(x, y)| x == y).count());
    let (Some(x), Some(y)) = (a[shared..].chars().next(), b[shared..].chars().next()) else {
        return a.len().cmp(&b.len());
    };
    if x.is_alphabetic() || y.is_alphabetic() {
        let letters_first = go == Go::V3 && a[..shared].ends_with(|c: char| c.is_ascii_digit());
        let rank = |c: char| (c.is_alphabetic() != letters_first, c);
        return rank(x).cmp(&rank(y));
    }
    // Zeros count for their place only in the middle of a number.
    let inside_number = (x == '0' || y == '0')
        && a[..shared].bytes().rev().take_while(u8::is_ascii_digit).any(|digit| digit != b'0');
    let run = |text: &str| {
        let digits = text[shared..].bytes().take_while(u8::is_ascii_digit);
        digits.fold((i64::from(inside_number), 0), |(value, count), digit| {
            (value.wrapping_mul(10).wrapping_add(i64::from(digit - b'0')), count + 1)
        })
    };
    (run(a), x).cmp(&(run(b), y))
}

#[cfg(test)]
mod tests {
    use crate::diagnostic::Sources;
    use crate::yaml::parse_one;
    use crate::yaml::print::{Layout, to_string};

    #[test]
    fn keys_that_form_a_cycle_print_in_one_order() {
        let mut keys = ["v10", "v1beta1", "v2"];
        for _ in 0..2 {
            for _ in 0..keys.len() {
                let text = keys.map(|key| format!("{key}: 1\n")).concat();
                let map = parse_one(&Sources::default().add_file(String::new(), text));
                let printed = to_string(&map.unwrap(), Layout::Kustomize);
                assert_eq!(printed, "v10: 1\nv1beta1: 1\nv2: 1\n", "{keys:?}");
                keys.rotate_left(1);
            }
            keys.reverse();
        }
    }
}
