//! The suspects in a chart's own files, when a template parses one as `.Files.Get | fromYaml` does.

use std::cell::RefCell;

use super::Suspect;
use crate::engines::gotemplate::Str;
use crate::engines::helm::Auditing;
use crate::engines::helm::chart::File;
use crate::engines::helm::subcharts::ChartInstance;
use crate::inputs::Files;
use crate::yaml::Trail;

/// The chart's files that the templates of one render parse.
pub struct ParsedFiles<'a> {
    files: &'a Files,
    auditing: &'a Auditing,
    unparsed: RefCell<Vec<&'a File>>,
    /// Each file that has been parsed, with what a trial parses in its place.
    parsed: RefCell<Vec<(&'a File, Option<Str>)>>,
    suspects: RefCell<Vec<Suspect>>,
}

impl<'a> ParsedFiles<'a> {
    pub fn new(top: &ChartInstance<'a>, auditing: &'a Auditing, files: &'a Files) -> Self {
        let unparsed = if matches!(auditing, Auditing::Off) { Vec::new() } else { top.files() };
        let (parsed, suspects) = Default::default();
        Self { files, auditing, unparsed: unparsed.into(), parsed, suspects }
    }

    /// Hears that a template parses `text`. In a trial, gives it with the suspects in quotes.
    pub fn parsing(&self, text: &[u8]) -> Option<Str> {
        let (mut unparsed, mut parsed) = (self.unparsed.borrow_mut(), self.parsed.borrow_mut());
        if let Some((_, quoted)) = parsed.iter().find(|(file, _)| *file.content == *text) {
            return quoted.clone();
        }
        let at = unparsed.iter().position(|file| *file.content == *text)?;
        let file = unparsed.remove(at);
        let mut suspects = self.suspects_in(file);
        let quoted = match self.auditing {
            Auditing::Trial(quoted) => {
                suspects.retain(|suspect| quoted.has(suspect));
                Some(in_quotes(text, &suspects))
            }
            _ => {
                self.suspects.borrow_mut().append(&mut suspects);
                None
            }
        };
        parsed.push((file, quoted.clone()));
        quoted
    }

    pub fn take_suspects(&self) -> Vec<Suspect> {
        self.suspects.take()
    }

    /// The file's suspects, in the order of its text. An alias repeats the place of its anchor.
    fn suspects_in(&self, file: &File) -> Vec<Suspect> {
        let (sources, mut suspects) = (&self.files.sources, Vec::new());
        let documents = file.documents(sources).unwrap_or_default();
        if let Some(root) = documents.first() {
            root.each_scalar_on(&Trail::Top, &mut |node, trail| {
                suspects.extend(Suspect::of(node, trail, sources));
            });
        }
        suspects.retain(|suspect| suspect.is_editable(self.files));
        suspects.sort_by_key(|suspect| suspect.origin.offset);
        suspects.dedup_by_key(|suspect| suspect.origin);
        suspects
    }
}

fn in_quotes(text: &[u8], suspects: &[Suspect]) -> Str {
    let (mut quoted, mut done) = (Vec::new(), 0);
    for Suspect { origin, typed, .. } in suspects {
        let (start, typed) = (origin.offset as usize, typed.as_bytes());
        if start >= done && text.get(start..).is_some_and(|rest| rest.starts_with(typed)) {
            quoted.extend([&text[done..start], b"\"", typed, b"\""].concat());
            done = start + typed.len();
        }
    }
    quoted.extend(&text[done..]);
    quoted.into()
}
