//! The keys that must have signed a remote input.
//!
//! A signature needs the server, so `vendor` verifies it, and notes in the pin which key it was by.
//! A render then looks for a note that names one of the keys that it trusts now.

use crate::inputs::sha256;
use crate::yaml::Text;

const KEY_DIGITS: usize = 32;

/// What a signature is of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Signed {
    /// An OCI manifest, by cosign.
    Artifact,
    Commit,
    Tag,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Trust {
    /// Each needs a signature, by any one of the keys.
    pub signed: Vec<Signed>,
    pub keys: Vec<PublicKey>,
}

/// One entry of a Secret, which may hold several keys.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PublicKey {
    pub name: Text,
    pub text: Text,
}

impl Signed {
    pub fn word(self) -> &'static str {
        match self {
            Self::Artifact => "artifact",
            Self::Commit => "commit",
            Self::Tag => "tag",
        }
    }

    /// The note in a pin. Line endings and indentation do not make another key.
    pub fn by(self, key: &PublicKey) -> Text {
        let words: Vec<&str> = key.text.split_whitespace().collect();
        format!("{} by {}", self.word(), &sha256(words.join(" "))[..KEY_DIGITS]).into()
    }
}

impl Trust {
    pub fn is_met_by(&self, notes: &[Text]) -> bool {
        self.signed.iter().all(|signed| self.keys.iter().any(|key| notes.contains(&signed.by(key))))
    }
}
