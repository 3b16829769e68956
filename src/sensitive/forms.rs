//! The credentials that are known by their form, wherever they stand.

use std::ops::Range;

use super::accounts;
use super::command::{self, SHORT_FLAGS};
use super::name::is_credential_name;
use super::slices::{range_in, runs};
use super::value::{default_in, is_inert, is_opaque, is_random};

/// How the tokens of well-known services start.
#[rustfmt::skip]
const PREFIXES: &[&str] = &[
    "ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "glpat-", "glrt-", "gldt-", "glptt-",
    "glsa_", "glc_", "xoxb-", "xoxp-", "xoxa-", "xoxr-", "xoxs-", "xapp-", "AKIA", "ASIA", "AIza",
    "ya29.", "GOCSPX-", "sk_live_", "sk_test_", "rk_live_", "whsec_", "sk-", "hvs.", "hvb.", "npm_",
    "pypi-", "dckr_pat_", "SG.", "dop_v1_", "shpat_", "hf_", "tskey-", "ops_", "AGE-SECRET-KEY-",
];
const SHORTEST_TOKEN: usize = 16;
/// How the password hashes of crypt(3) and htpasswd start.
#[rustfmt::skip]
const HASHES: &[&str] = &[
    "$2a$", "$2b$", "$2y$", "$apr1$", "$1$", "$5$", "$6$", "$y$", "$argon2", "$pbkdf2", "$scrypt$",
    "{SHA}", "{SSHA}",
];
/// In these URLs, the rest of the path is the credential.
const WEBHOOKS: [&str; 7] = [
    "hooks.slack.com/services/",
    "hooks.slack.com/workflows/",
    "hooks.slack.com/triggers/",
    "discord.com/api/webhooks/",
    "discordapp.com/api/webhooks/",
    ".office.com/webhook",
    "api.telegram.org/bot",
];
/// No more than this is read from one place, so that a long line takes linear time.
const REACH: usize = 1024;

/// They may overlap, and are in no order.
pub fn find(text: &str, spans: &mut Vec<Range<usize>>) {
    let mut add = |part: &str| spans.extend((!is_inert(part)).then(|| range_in(text, part)));
    if text.contains('@') {
        logins(text).for_each(&mut add);
    }
    if text.contains(' ') {
        private_keys(text).for_each(&mut add);
        arguments(text).for_each(&mut add);
        text.lines().for_each(|line| accounts::passwords(line, &mut add));
    }
    command::passwords_in_lists(text).for_each(&mut add);
    for (at, _) in text.match_indices(['$', '{']) {
        let rest = &text[at..];
        if HASHES.iter().any(|it| rest.starts_with(it)) && word(rest).len() >= SHORTEST_TOKEN {
            add(word(rest));
        }
        default_credential(rest).into_iter().for_each(&mut add);
    }
    find_in_word(text, spans);
}

/// Finds the credentials that have no punctuation but `-._/+`.
pub fn find_in_word(text: &str, spans: &mut Vec<Range<usize>>) {
    if text.len() < SHORTEST_TOKEN {
        return;
    }
    let mut add = |part: &str| spans.extend((!is_inert(part)).then(|| range_in(text, part)));
    if text.contains('/') {
        WEBHOOKS.iter().flat_map(|start| after(text, start)).map(word).for_each(&mut add);
    }
    long_runs(text, b"_-.").filter(|run| is_token(run)).for_each(&mut add);
}

/// The runs of letters, digits and `signs` that are long enough to be a token.
pub fn long_runs<'t>(text: &'t str, signs: &'static [u8]) -> impl Iterator<Item = &'t str> {
    let text = if text.len() < SHORTEST_TOKEN { "" } else { text };
    let all = runs(text, move |b| b.is_ascii_alphanumeric() || signs.contains(&b));
    all.filter(|run| run.len() >= SHORTEST_TOKEN).map(|run| &text[run])
}

/// The default of a variable such as `${DB_PASSWORD:x}` at the start of `text`.
fn default_credential(text: &str) -> Option<&str> {
    let (variable, _) = near(text.strip_prefix("${")?).split_once('}')?;
    default_in(variable).filter(|_| variable.split(':').next().is_some_and(is_credential_name))
}

fn is_token(run: &str) -> bool {
    let is_jwt = run.starts_with("eyJ") && run.matches('.').count() >= 2;
    let is_noise = |rest: &str| is_opaque(rest) || rest.contains(|c: char| c.is_ascii_uppercase());
    is_jwt || PREFIXES.iter().any(|prefix| run.strip_prefix(prefix).is_some_and(is_noise))
}

/// What follows each `mark` on its line.
fn after<'t>(text: &'t str, mark: &'t str) -> impl Iterator<Item = &'t str> {
    text.match_indices(mark).map(move |(at, _)| {
        let rest = near(&text[at + mark.len()..]);
        rest.split('\n').next().unwrap_or(rest)
    })
}

fn near(text: &str) -> &str {
    &text[..text.floor_char_boundary(REACH)]
}

fn ends_word(c: char) -> bool {
    c.is_whitespace() || matches!(c, '"' | '\'' | '`' | '<' | '\\')
}

/// The start of `text`, up to white space or a quote.
fn word(text: &str) -> &str {
    near(text).split(ends_word).next().unwrap_or(text)
}

/// The first argument of a command, without its quotes.
fn argument(text: &str) -> &str {
    match text.chars().next().filter(|c| matches!(c, '"' | '\'')) {
        Some(quote) => text[1..].split(quote).next().unwrap_or(text),
        None => word(text),
    }
}

fn private_keys(text: &str) -> impl Iterator<Item = &str> {
    text.split("-----BEGIN ").skip(1).filter_map(move |block| {
        let (label, body) = block.split_once("-----")?;
        let end = match body.split_once("-----END ") {
            Some((_, end)) => end.split_inclusive("-----").next()?,
            // A key that was cut short is still a key.
            None => body.split_whitespace().take_while(|line| is_random(line)).last()?,
        };
        let start = range_in(text, block).start - "-----BEGIN ".len();
        label.contains("PRIVATE KEY").then(|| &text[start..range_in(text, end).end])
    })
}

/// The passwords in URLs, and in the addresses of databases, which may have no scheme.
fn logins(text: &str) -> impl Iterator<Item = &str> {
    let in_urls = after(text, "://").filter_map(|rest| {
        let url = rest.split([' ', '\t', '"', '`']).next()?;
        let login =
            login(url).or_else(|| Some(rest.split_once('@').filter(|_| is_open(url))?.0))?;
        match login.split_once(':') {
            Some((user, "" | "x-oauth-basic")) => Some(user),
            Some((_, password)) => Some(password),
            None => is_opaque(login).then_some(login),
        }
    });
    let bare = text.match_indices('@').filter_map(|(at, _)| {
        let before = &text[text.ceil_char_boundary(at.saturating_sub(REACH))..at];
        let (user, password) = before.rsplit(ends_word).next()?.split_once(':')?;
        let host = word(&text[at + 1..]);
        let is_go = host.starts_with("tcp(") || host.starts_with("unix(");
        let is_server = host.contains([':', '/']) && !host.starts_with("sha");
        let is_url = password.starts_with("//") || user.contains('/');
        (!is_url && (is_go || (is_server && is_opaque(password)))).then_some(password)
    });
    in_urls.chain(bare)
}

/// Whether a URL without its scheme stops within a password, as at a space that was not escaped.
fn is_open(url: &str) -> bool {
    let after_colon = url.split_once(':').filter(|_| !url.contains(['/', '[', '$', '{', '%']));
    after_colon.is_some_and(|(_, port)| {
        port.trim_end_matches([',', ';', ')', '\'']).parse::<u16>().is_err()
    })
}

/// What comes before the host's `@`, in a URL without its scheme.
pub fn login(rest: &str) -> Option<&str> {
    let authority = rest.split(['/', '?']).next().unwrap_or_default();
    // What cannot be a port is the start of a password with a `/` or `?` that was not escaped.
    let is_cut = || {
        let port = authority.rsplit_once(':').filter(|_| !authority.starts_with('['));
        port.is_some_and(|(_, port)| port.parse::<u16>().is_err())
    };
    let end = authority.rfind('@').or_else(|| rest.rfind('@').filter(|_| is_cut()))?;
    Some(&rest[..end])
}

/// The credentials after `Bearer` and `Basic`, and after flags whose name does not give them away.
fn arguments(text: &str) -> impl Iterator<Item = &str> {
    let schemes = ["Bearer ", "Basic "].into_iter().flat_map(|scheme| after(text, scheme));
    let flags = SHORT_FLAGS.iter().flat_map(|flag| {
        let given = after(text, flag.program).filter_map(|rest| rest.split_once(flag.text));
        given.filter_map(|(_, rest)| flag.password(argument(rest)))
    });
    schemes.map(word).filter(|token| is_opaque(token)).chain(flags)
}
