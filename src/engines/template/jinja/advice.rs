//! What to tell the author of a template that minijinja refuses.

use crate::diagnostic::closest;
use crate::yaml::Node;

const FALLBACK: &str = "give it a fallback with `| default(…)`";

/// minijinja cannot list its filters.
pub const FILTERS: &str = "abs attr b64decode b64encode batch bool capitalize chain count default \
    dictsort first float format fromyaml groupby indent int items join last length lines list lower \
    map max min pprint reject rejectattr replace required reverse round safe select selectattr \
    sha256 slice sort split string sum title tojson toyaml trim unique upper zip";

pub fn is_in_path(c: char) -> bool {
    c.is_alphanumeric() || c == '_' || c == '.'
}

pub fn syntax(detail: &str, line: &str) -> &'static str {
    let is = |what: &str| detail.starts_with(what);
    // After an operand, a character that is no token is reported as the end of the input.
    let is_stray = is("unexpected character") || is("unexpected end of input, expected end of");
    if is("unexpected `=`") {
        "write `==` to compare"
    } else if is("unexpected `|`")
        || (is_stray && (line.contains("&&") || line.replace("!=", "").contains('!')))
    {
        "write `and`, `or` and `not` for `&&`, `||` and `!`"
    } else if is("unexpected `.`") {
        "write `vars.name`; put a Go template inside `{% raw %}` and `{% endraw %}`"
    } else if is("unknown statement break") || is("unknown statement continue") {
        "pick the items in the loop's head, as in `{% for x in list if x.on %}`"
    } else if is("unknown statement") {
        "check its spelling, and that each block is closed by its own end tag"
    } else if is("unexpected end of variable block") || is("unexpected end of block") {
        "finish the expression"
    } else {
        "close each `{{` and `{%`; put text that is not for drench inside `{% raw %}` and `{% endraw %}`"
    }
}

/// The hint for a filter or a method that does not exist. Most are habits from Helm and Python.
pub fn in_place_of(name: &str) -> Option<String> {
    let form = match name {
        "quote" | "squote" => return Some("leave it out: a string needs no quoting".into()),
        "nindent" => "| indent(…)",
        "b64enc" => "| b64encode",
        "b64dec" => "| b64decode",
        "sha256sum" => "| sha256",
        "to_nice_yaml" => "| toyaml",
        "strip" => "| trim",
        "keys" => "| list",
        "values" => "| items | map(\"last\")",
        "get" => "map[key] | default(…)",
        "startswith" => "is startingwith(…)",
        "endswith" => "is endingwith(…)",
        "combine" | "merge" | "update" => "dict(first, **second)",
        _ => return closest(name, FILTERS.split(' ')).map(|near| format!("write `| {near}`")),
    };
    Some(format!("write `{form}`"))
}

/// The expression that minijinja blames, in a detail that holds "`x` is undefined".
pub fn blamed(detail: &str) -> Option<&str> {
    Some(detail.rsplit_once("` is undefined")?.0.rsplit_once('`')?.1)
}

/// The var that `before` pipes into a filter, if it is not set.
pub fn missing_operand<'a>(before: &'a str, vars: &Node) -> Option<&'a str> {
    let operand = before.trim_end().strip_suffix('|')?.trim_end();
    let path = &operand[operand.trim_end_matches(is_in_path).len()..];
    missing_key(path, vars).map(|_| path)
}

/// The first var in `text` that is not set.
pub fn first_missing<'a>(text: &'a str, vars: &Node) -> Option<&'a str> {
    text.split(|c| !is_in_path(c)).find(|path| missing_key(path, vars).is_some())
}

/// The start of `path` up to its first missing key, that key, and the map that lacks it.
fn missing_key<'p, 'v>(path: &'p str, vars: &'v Node) -> Option<(&'p str, &'p str, &'v Node)> {
    let keys = path.strip_prefix("vars.")?.split(|c| !is_in_path(c)).next()?;
    let (mut node, mut end) = (vars, "vars".len());
    for key in keys.split('.').take_while(|key| !key.is_empty()) {
        end += 1 + key.len();
        match node.get(key) {
            Some(child) => node = child,
            None if node.as_seq().is_some() => break,
            None => return Some((&path[..end], key, node)),
        }
    }
    None
}

/// The message and the hint for an expression that has no value.
pub fn undefined(expression: &str, vars: &Node) -> (String, String) {
    let message = |what: &str| format!("`{what}` is not defined");
    let keys = |map: &Node| map.entries().iter().map(|entry| entry.key.text.clone()).collect();
    if let Some((path, key, map)) = missing_key(expression, vars) {
        let known: Vec<_> = keys(map);
        let is_longer =
            |name: &str| name.strip_prefix(key).is_some_and(|rest| rest.starts_with('-'));
        let hint = match (known.iter().find(|name| is_longer(name)), closest(key, &known)) {
            (Some(name), _) => {
                format!(
                    "`-` subtracts; write `{}[\"{name}\"]`",
                    &path[..path.len() - key.len() - 1]
                )
            }
            (None, Some(near)) => format!("did you mean `{near}`?"),
            (None, None) => format!("set it under `vars`, or {FALLBACK}"),
        };
        return (message(path), hint);
    }
    if expression.is_empty() || expression.contains(|c| !is_in_path(c) || c == '.') {
        let what = match expression {
            "" => "a value is not defined".into(),
            _ => message(expression),
        };
        return (what, format!("check the key or position, or {FALLBACK}"));
    }
    let known: Vec<_> = keys(vars);
    // Any one letter is near any other.
    let var = closest(expression, &known).filter(|near| near.len() > 1 || *near == expression);
    let hint = match (var, closest(expression, ["env", "vars"])) {
        (Some(near), _) => format!("did you mean `vars.{near}`?"),
        (None, Some(near)) => format!("did you mean `{near}`?"),
        (None, None) => "a var is read as `vars.name`, and text needs quotes".into(),
    };
    (message(expression), hint)
}
