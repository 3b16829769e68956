//! The keys that `sops` is given besides those of the environment.

use std::ffi::OsString;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;
use tokio::process::Command;

use super::keyring::Keyring;
use crate::diagnostic::{Diagnostic, Result, listing};
use crate::store::secrets::{Redactor, error, program};

const AGE_KEYS: &str = "SOPS_AGE_KEY";

/// By default there are none, and `sops` has only its environment.
#[derive(Default)]
pub struct Keys {
    /// The age identities, one to a line.
    age: String,
    gnupg_home: Option<Keyring>,
    /// Flux's names for the credentials of key services, such as `sops.aws-kms`.
    unread: Vec<String>,
}

impl Keys {
    /// `secret` is the live Secret that `decryption.secretRef` names.
    pub async fn from_secret(secret: &Value) -> Result<Self> {
        let name = super::document::describe(secret);
        let mut keys = Self::default();
        for (key, value) in secret["data"].as_object().into_iter().flatten() {
            let bytes = BASE64_STANDARD.decode(value.as_str().unwrap_or_default());
            let bytes = bytes.unwrap_or_default();
            let added = if key.ends_with(".agekey") {
                keys.add_age(key, &bytes)
            } else if key.ends_with(".asc") {
                keys.add_openpgp(key, &bytes).await
            } else {
                keys.unread.extend(key.starts_with("sops.").then(|| key.clone()));
                Ok(())
            };
            added.map_err(|error| error.note(format!("in {name}")))?;
        }
        if keys.age.is_empty() && keys.gnupg_home.is_none() && keys.unread.is_empty() {
            return Err(error(format!("{name} holds no decryption key")).hint(
                "give an age identity a name that ends in `.agekey`, or an OpenPGP key one in `.asc`",
            ));
        }
        Ok(keys)
    }

    /// A plugin's identity is refused, since it would let the cluster choose a program to run.
    fn add_age(&mut self, key: &str, bytes: &[u8]) -> Result<()> {
        let text = crate::store::secrets::text_of(key, bytes)?;
        let lines = text.split(['\n', '\r']).map(str::trim);
        let lines: Vec<_> =
            lines.filter(|line| !line.is_empty() && !line.starts_with('#')).collect();
        let is_identity = |line: &&str| {
            line.starts_with("AGE-SECRET-KEY-") && line.bytes().all(|b| b.is_ascii_graphic())
        };
        if lines.is_empty() || !lines.iter().all(is_identity) {
            return Err(error(format!("`{key}` is not a file of age identities"))
                .hint("store the file that `age-keygen` wrote, with its `AGE-SECRET-KEY-` line"));
        }
        self.age.extend(lines.into_iter().flat_map(|line| [line, "\n"]));
        Ok(())
    }

    async fn add_openpgp(&mut self, key: &str, bytes: &[u8]) -> Result<()> {
        let home = self.gnupg_home.take().map_or_else(Keyring::new, Ok)?;
        let home = self.gnupg_home.insert(home);
        let gpg = std::env::var_os("SOPS_GPG_EXEC").filter(|name| !name.is_empty());
        let mut command = Command::new(gpg.unwrap_or_else(|| "gpg".into()));
        command.args(["--batch", "--status-fd", "1", "--import"]).env("GNUPGHOME", home.path());
        let output = program::run(&mut command, Some(bytes), "GnuPG").await?;
        // Bit 16 of the reason says that the key has its private part.
        let is_private = |line: &str| {
            let reason = line.strip_prefix("[GNUPG:] IMPORT_OK ")?.split(' ').next()?;
            Some(reason.parse::<u32>().ok()? & 16 != 0)
        };
        if String::from_utf8_lossy(&output.stdout)
            .lines()
            .any(|line| is_private(line) == Some(true))
        {
            return Ok(());
        }
        // Its complaint may quote a line of the key.
        Err(error(format!("`gpg` found no private OpenPGP key in `{key}`"))
            .hint("store the output of `gpg --export-secret-keys --armor FINGERPRINT`"))
    }

    pub(super) fn give_to(&self, sops: &mut Command) {
        if !self.age.is_empty() {
            let mut all = OsString::from(&self.age);
            all.push(std::env::var_os(AGE_KEYS).unwrap_or_default());
            sops.env(AGE_KEYS, all);
        }
        if let Some(home) = &self.gnupg_home {
            sops.env("GNUPGHOME", home.path());
        }
    }

    /// For when none of the keys fits. `complaint` lists the recipients, and why each failed.
    pub(super) fn failure(&self, complaint: &str) -> Diagnostic {
        let mut redactor = Redactor::default();
        let inherited = std::env::var(AGE_KEYS).unwrap_or_default();
        let lines = self.age.lines().chain(inherited.lines()).filter(|line| !line.starts_with('#'));
        lines.flat_map(str::split_whitespace).for_each(|word| redactor.add(word));
        let hint = match self.unread.is_empty() {
            true => "set SOPS_AGE_KEY_FILE, or put the key in the Secret that `decryption.secretRef` names".to_owned(),
            false => format!(
                "drench-apply does not read {}; give a key service's credentials in the environment",
                listing(&self.unread, 4)
            ),
        };
        let failure = error("none of the keys at hand can decrypt it").hint(hint);
        program::with_complaint(failure, "sops", &redactor.redact(complaint))
    }
}
