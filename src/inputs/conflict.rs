//! Text in which git has left conflict markers.

pub fn has_conflict_markers(text: &str) -> bool {
    let starts_line =
        |marker: &str| text.starts_with(marker) || text.contains(&format!("\n{marker}"));
    starts_line("<<<<<<<") && starts_line(">>>>>>>")
}

/// The text as it would be with every conflict resolved for our side, and for theirs.
pub fn conflict_sides(text: &str) -> [String; 2] {
    let mut sides = [String::new(), String::new()];
    let mut wanted = [true, true];
    for line in text.split_inclusive('\n') {
        match line.get(..7) {
            Some("<<<<<<<") => wanted = [true, false],
            Some("|||||||") => wanted = [false, false],
            Some("=======") => wanted = [false, true],
            Some(">>>>>>>") => wanted = [true, true],
            _ => sides
                .iter_mut()
                .zip(wanted)
                .filter(|(_, wanted)| *wanted)
                .for_each(|(side, _)| side.push_str(line)),
        }
    }
    sides
}
