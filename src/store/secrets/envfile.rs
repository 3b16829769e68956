//! Files of `KEY=value` lines, as Tazuna reads them: no escapes, `export`, or values of many lines.

use rustc_hash::FxHashMap;

use super::error;
use crate::diagnostic::Result;

pub struct EnvFile {
    name: String,
    values: FxHashMap<String, String>,
}

impl EnvFile {
    pub fn parse(name: &str, text: &str) -> Result<Self> {
        let mut values = FxHashMap::default();
        let text = text.replace("\r\n", "\n");
        let lines = text.split(['\n', '\r']).map(str::trim).zip(1..);
        for (line, number) in lines.filter(|(line, _)| !line.is_empty() && !line.starts_with('#')) {
            let (key, value) =
                line.split_once('=').filter(|(key, _)| !key.is_empty()).ok_or_else(|| {
                    error(format!("{name}:{number}: this line is not `KEY=value`"))
                        .hint("put each value on one line, after its name and `=`")
                })?;
            let value = value.trim_start();
            let inside = |quote: char| value.strip_prefix(quote)?.strip_suffix(quote);
            let value = inside('"').or_else(|| inside('\'')).unwrap_or(value);
            values.insert(key.trim_end().to_owned(), value.to_owned());
        }
        Ok(Self { name: name.to_owned(), values })
    }

    /// The other keys are never listed: a stray line of a value can look like one.
    pub fn text(&self, key: &str) -> Result<String> {
        self.values.get(key).cloned().ok_or_else(|| {
            let hint = match self.values.contains_key(&format!("export {key}")) {
                true => "remove `export` from its line".to_owned(),
                false => format!("add a line `{key}=…`"),
            };
            error(format!("`{}` does not set `{key}`", self.name)).hint(hint)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_are_read_as_tazuna_reads_them() {
        let text =
            " # note\n\nA = 1\nA=2\nB=\"x\" \nC='a=b # c'\nD=\"\nE=\"x'\nF=\\n$A\nG=\nH=\"\"x\"\"";
        for newline in ["\n", "\r\n", "\r"] {
            let file = EnvFile::parse("f", &text.replace('\n', newline)).ok().unwrap();
            let values =
                ["A", "B", "C", "D", "E", "F", "G", "H"].map(|key| file.text(key).unwrap());
            assert_eq!(values, ["2", "x", "a=b # c", "\"", "\"x'", "\\n$A", "", "\"x\""]);
        }
    }

    #[test]
    fn a_bad_line_is_named_and_not_quoted() {
        for line in ["hunter2", "=hunter2", " = hunter2"] {
            let error = EnvFile::parse("f", &format!("A=1\r\n{line}")).err().unwrap();
            assert_eq!(error.message(), "f:2: this line is not `KEY=value`");
        }
    }
}
