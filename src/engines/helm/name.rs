//! A release's name.

use crate::diagnostic::{self, Result, Source};
use crate::engines::gotemplate::{
    Context, MissingKey, Namespace, Options, Pure, Template, Value, Vary, sprig,
};

/// Helm's limit on the length of a release's name.
const MAX_NAME_BYTES: usize = 53;

/// What a `--name-template` prints. If `pure`, randomness and the clock are fixed.
pub fn name_from_template(source: std::sync::Arc<Source>, pure: bool) -> Result<String> {
    let pure = pure.then(|| Pure { seed: source.text.clone(), vary: Vary::Nothing });
    let template = Template::parse(source, sprig::lookup)?;
    let mut namespace = Namespace::default();
    namespace.add("name", &template);
    let options = Options { functions: sprig::lookup, missing_key: MissingKey::Zero, pure };
    let output = Context::new(&namespace, &(), options).render("name", &Value::Nil)?;
    Ok(String::from_utf8_lossy(&output.text).into_owned())
}

pub fn check_name(name: &str) -> Result<()> {
    let is_label = |label: &str| {
        let is_plain = |byte: u8| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-');
        !label.is_empty() && label.bytes().all(is_plain) && label.trim_matches('-') == label
    };
    if name.len() <= MAX_NAME_BYTES && name.split('.').all(is_label) {
        return Ok(());
    }
    Err(diagnostic::error(format!("`{name}` cannot name a release")).hint(format!(
        "use at most {MAX_NAME_BYTES} lower-case letters, digits, `-` and `.`, with a \
             letter or digit at each end"
    )))
}
