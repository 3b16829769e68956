//! 1Password, through its `op` program.

use serde::Deserialize;
use tokio::process::Command;

use super::{error, program};
use crate::diagnostic::{Result, choices};

pub struct Item {
    /// `vault/item`.
    name: String,
    fields: Vec<Field>,
}

#[derive(Deserialize)]
struct Reply {
    #[serde(default)]
    fields: Vec<Field>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Field {
    id: String,
    label: String,
    value: Option<String>,
}

/// The name of a vault or an item becomes an argument, so it must not pass for a flag.
pub fn check_name(role: &str, name: &str) -> Result<()> {
    if name.is_empty() || name.starts_with('-') || name.contains(char::is_control) {
        let name = name.escape_debug();
        return Err(error(format!("`{name}` cannot be the name of a 1Password {role}"))
            .hint(format!("name the {role} by its id")));
    }
    Ok(())
}

impl Item {
    pub async fn get(vault: &str, item: &str) -> Result<Self> {
        check_name("vault", vault)?;
        check_name("item", item)?;
        let name = format!("{vault}/{item}");
        let mut command = Command::new("op");
        command.args(["--format", "json", "item", "get", "--vault", vault, item]);
        let output = program::run(&mut command, None, "the 1Password CLI").await?;
        if !output.status.success() {
            let failure = error(format!("cannot get the 1Password item `{name}`"))
                .hint("check its name, and sign in with `op signin` or OP_SERVICE_ACCOUNT_TOKEN");
            let complaint = String::from_utf8_lossy(&output.stderr);
            return Err(program::with_complaint(failure, "op", &complaint));
        }
        // The parser's own message may quote a value.
        let Reply { fields } = serde_json::from_slice(&output.stdout).map_err(|_| {
            error(format!("`op` did not describe the item `{name}` in the expected JSON"))
                .hint("use version 2 of the 1Password CLI")
        })?;
        Ok(Self { name, fields })
    }

    /// Of fields with one name, a var takes the first.
    #[cfg(feature = "render")]
    pub fn first(&self, field: &str, by_label: bool) -> Result<&str> {
        self.find(self.fields.iter(), field, by_label)
    }

    /// A GenesisSecret takes the last.
    pub fn last(&self, field: &str, by_label: bool) -> Result<&str> {
        self.find(self.fields.iter().rev(), field, by_label)
    }

    fn find<'a>(
        &self,
        mut fields: impl Iterator<Item = &'a Field>,
        wanted: &str,
        by_label: bool,
    ) -> Result<&'a str> {
        if let Some(field) = fields.find(|field| field.name(by_label) == wanted) {
            // `op` leaves the value out for a blank field, and for one that it may not reveal.
            return field.value.as_deref().ok_or_else(|| {
                error(format!(
                    "the field `{wanted}` of the 1Password item `{}` has no value",
                    self.name
                ))
                .hint("fill it in, or stop reading it")
            });
        }
        let word = |by_label| if by_label { "label" } else { "id" };
        let hint = match self.fields.iter().any(|field| field.name(!by_label) == wanted) {
            true => format!(
                "a field has that {}; `preferLabel`, or a var's `key`, says which counts",
                word(!by_label)
            ),
            false => choices(wanted, self.fields.iter().map(|field| field.name(by_label))),
        };
        let (name, word) = (&self.name, word(by_label));
        Err(error(format!("the 1Password item `{name}` has no field with the {word} `{wanted}`"))
            .hint(hint))
    }
}

impl Field {
    fn name(&self, by_label: bool) -> &str {
        if by_label { &self.label } else { &self.id }
    }
}
