//! The passwords in lines that declare an account, where only their position gives them away.

use super::value::is_digest;

/// Calls `found` with each password in a line of HAProxy, Redis or PgBouncer.
pub fn passwords<'t>(line: &'t str, found: &mut impl FnMut(&'t str)) {
    // In YAML, a file of one line may follow its key.
    let own = line.rsplit_once(": ").map_or(line, |(_, value)| value).trim().trim_matches('\'');
    pgbouncer(own).into_iter().for_each(&mut *found);
    if !line.contains("stats") && !line.contains("user") && !line.contains("SETUSER") {
        return;
    }
    let words = line.split_whitespace().map(|word| word.trim_matches(['"', '\'']));
    let (mut before, mut is_account) = ("", false);
    for word in words.filter(|word| !word.is_empty()) {
        let starts_line = before.is_empty() || before.ends_with(':') || before == "-";
        let password = match (before, word) {
            ("auth", login) if line.contains("stats") => login.split_once(':').map(|it| it.1),
            ("insecure-password" | "password", _) if is_account => Some(word),
            _ if is_account => redis_password(word),
            _ => None,
        };
        password.into_iter().for_each(&mut *found);
        is_account |= (word == "user" && starts_line) || word.eq_ignore_ascii_case("SETUSER");
        before = word;
    }
}

/// An ACL rule adds a password with `>`, removes one with `<`, and adds its hash with `#`.
fn redis_password(rule: &str) -> Option<&str> {
    let hash = rule.strip_prefix('#').filter(|hash| is_digest(hash));
    hash.or(rule.strip_prefix(['>', '<']).filter(|rest| !rest.starts_with(['&', '>'])))
}

/// A line of `userlist.txt` is a name and a password, each in double quotes.
fn pgbouncer(line: &str) -> Option<&str> {
    let (name, rest) = line.strip_prefix('"')?.split_once('"')?;
    let password = rest.strip_prefix([' ', '\t'])?.trim_start().strip_prefix('"')?;
    let password = password.strip_suffix('"')?;
    let is_name = name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && name.bytes().all(|b| b.is_ascii_alphanumeric() || b"_-.@".contains(&b));
    // A quote inside the password is doubled. Some files end each line in an empty third field.
    let password = password.strip_suffix("\" \"").unwrap_or(password);
    (is_name && !password.replace("\"\"", "").contains('"')).then_some(password)
}
