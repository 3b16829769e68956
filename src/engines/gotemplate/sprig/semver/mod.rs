//! Semantic versions and ranges of them, as the Masterminds library has them.

mod constraint;
mod version;

use std::cmp::Ordering;

pub use constraint::Constraints;
pub use version::Version;

use crate::engines::gotemplate::Param::{Named, Str};
use crate::engines::gotemplate::{Function, Object, Result, Value};

const POINTER: &str = "*semver.Version";

pub fn lookup(name: &str) -> Option<Function> {
    Some(match name {
        "semver" => Function::new(&[Str], |_, args| {
            let (version, original) = (version(&args[0])?, text(&args[0]));
            Ok(Value::object(Semver { version, original, type_name: POINTER }))
        }),
        "semverCompare" => Function::new(&[Str, Str], |_, args| {
            Ok(range(&args[0])?.allows(&version(&args[1])?).into())
        }),
        _ => return None,
    })
}

/// `semverCompare` with the library before its 3.4.
pub const OLDER_COMPARE: Function = Function::new(&[Str, Str], |_, args| {
    Ok(range(&args[0])?.allows_by_each_bound(&version(&args[1])?).into())
});

fn range(value: &Value) -> Result<Constraints> {
    Ok(Constraints::parse(&text(value))
        .ok_or("the first argument is not a range of versions, such as `>=1.2.0-0`")?)
}

fn text(value: &Value) -> String {
    String::from_utf8_lossy(value.bytes()).into_owned()
}

fn version(value: &Value) -> Result<Version> {
    Ok(Version::parse(&text(value))
        .ok_or("invalid semantic version; it should look like `1.2.3`")?)
}

struct Semver {
    version: Version,
    original: String,
    /// `semver` gives a pointer, and the methods that make a new version give a struct.
    type_name: &'static str,
}

impl Object for Semver {
    fn type_name(&self) -> &'static str {
        self.type_name
    }

    fn fields(&self) -> Vec<(&'static str, Value)> {
        let Version { major, minor, patch, prerelease, metadata } = &self.version;
        let numbers = [("major", major), ("minor", minor), ("patch", patch)];
        let texts = [("pre", prerelease), ("metadata", metadata), ("original", &self.original)];
        let texts = texts.map(|(name, text)| (name, text.as_str().into()));
        numbers.map(|(name, number)| (name, unsigned(*number))).into_iter().chain(texts).collect()
    }

    fn string(&self) -> Option<crate::engines::gotemplate::Str> {
        Some(self.version.to_string().into())
    }

    fn json(&self) -> Option<Value> {
        self.string().map(Value::from)
    }

    fn method(&self, name: &str) -> Option<Function> {
        const OTHER: &[crate::engines::gotemplate::Param] = &[Named(POINTER)];
        Some(match name {
            "Major" => Function::new(&[], |_, args| Ok(unsigned(this(&args[0])?.version.major))),
            "Minor" => Function::new(&[], |_, args| Ok(unsigned(this(&args[0])?.version.minor))),
            "Patch" => Function::new(&[], |_, args| Ok(unsigned(this(&args[0])?.version.patch))),
            "Prerelease" => {
                Function::new(&[], |_, args| Ok(this(&args[0])?.version.prerelease.as_str().into()))
            }
            "Metadata" => {
                Function::new(&[], |_, args| Ok(this(&args[0])?.version.metadata.as_str().into()))
            }
            "Original" => {
                Function::new(&[], |_, args| Ok(this(&args[0])?.original.as_str().into()))
            }
            "String" => {
                Function::new(&[], |_, args| Ok(this(&args[0])?.version.to_string().into()))
            }
            "Compare" => Function::new(OTHER, |_, args| Ok(Value::int(order(args)? as i64))),
            "Equal" => Function::new(OTHER, |_, args| Ok(order(args)?.is_eq().into())),
            "LessThan" => Function::new(OTHER, |_, args| Ok(order(args)?.is_lt().into())),
            "LessThanEqual" => Function::new(OTHER, |_, args| Ok(order(args)?.is_le().into())),
            "GreaterThan" => Function::new(OTHER, |_, args| Ok(order(args)?.is_gt().into())),
            "GreaterThanEqual" => Function::new(OTHER, |_, args| Ok(order(args)?.is_ge().into())),
            "IncMajor" => Function::new(&[], |_, args| {
                changed(args, |old| Some(Version::release(old.major.checked_add(1)?, 0, 0)))
            }),
            "IncMinor" => Function::new(&[], |_, args| {
                changed(args, |old| Some(Version::release(old.major, old.minor.checked_add(1)?, 0)))
            }),
            "IncPatch" => Function::new(&[], |_, args| {
                changed(args, |old| {
                    let patch = old.patch.checked_add(old.prerelease.is_empty().into())?;
                    Some(Version::release(old.major, old.minor, patch))
                })
            }),
            "SetPrerelease" => Function::new(&[Str], |_, args| {
                changed(args, |old| Some(Version { prerelease: text(&args[1]), ..old.clone() }))
            }),
            "SetMetadata" => Function::new(&[Str], |_, args| {
                changed(args, |old| Some(Version { metadata: text(&args[1]), ..old.clone() }))
            }),
            _ => return None,
        })
    }
}

fn unsigned(number: u64) -> Value {
    Value::Int(number as i64, &crate::engines::gotemplate::Type::UINT64)
}

fn this(value: &Value) -> Result<&Semver> {
    Ok(value.downcast().ok_or("the version is nil")?)
}

fn order(args: &[Value]) -> Result<Ordering> {
    Ok(this(&args[0])?.version.compare(&this(&args[1])?.version))
}

fn changed(args: &[Value], change: impl Fn(&Version) -> Option<Version>) -> Result<Value> {
    let old = this(&args[0])?;
    let is_valid = |new: &Version| Version::parse(&new.to_string()).as_ref() == Some(new);
    let version = change(&old.version).filter(is_valid).ok_or("the new version is not valid")?;
    let original = format!("{}{version}", if old.original.starts_with('v') { "v" } else { "" });
    Ok(Value::object(Semver { version, original, type_name: &POINTER[1..] }))
}
