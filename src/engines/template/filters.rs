//! The filters and functions that drench adds to minijinja's own.

use std::borrow::Cow;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use minijinja::value::{Kwargs, Rest, ValueKind, ValueOrKwargs, from_args};
use minijinja::{Environment, Error, ErrorKind, State, Value};

use super::ambiguous::AmbiguousTexts;
use super::errors::{from_diagnostic, refusal};
use super::value::{self, ReadUnexpanded};
use super::{guard, namespaces};
use crate::diagnostic::{Origin, Sources};
use crate::yaml::print::{self, Layout};
use crate::yaml::{self, Node, Scalar, Tag, Trail, json, typing};

pub fn add_to(jinja: &mut Environment) {
    jinja.add_filter("toyaml", to_yaml);
    jinja.add_filter("tojson", to_json);
    jinja.add_filter("fromyaml", from_yaml);
    jinja.add_filter("indent", indent);
    jinja.add_filter("join", join);
    jinja.add_filter("string", string);
    jinja.add_filter("int", on_restored(Value::from_function(minijinja::filters::int)));
    jinja.add_filter("float", on_restored(Value::from_function(minijinja::filters::float)));
    jinja.add_filter("b64encode", |value: &Value| {
        Ok::<_, Error>(BASE64_STANDARD.encode(bytes(value)?))
    });
    jinja.add_filter("b64decode", b64decode);
    jinja.add_filter("sha256", |value: &Value| {
        Ok::<_, Error>(crate::inputs::sha256(bytes(value)?).to_string())
    });
    jinja.add_filter("required", required);
    jinja.add_function("required", required);
    jinja.add_function("fail", |message: &str| {
        Err::<Value, _>(refusal(guard::restore(message), "the template refuses these vars"))
    });
    jinja.add_filter(namespaces::FILTER, namespaces::assigned);
    // These two are for HTML.
    jinja.remove_filter("escape");
    jinja.remove_filter("e");
}

/// minijinja's own would write `True`, `None` and Python's lists.
fn string(value: &Value) -> Result<Value, Error> {
    Ok(match value.kind() {
        ValueKind::String => value.clone(),
        _ => value::to_text(value)?.into(),
    })
}

/// minijinja's own would also take an undefined item, as of a misspelled attribute, for "".
fn join(
    state: &mut State,
    value: &Value,
    joiner: Option<Value>,
    attribute: Option<Value>,
    named: Kwargs,
) -> Result<Value, Error> {
    let joiner = joiner.or(named.get("d")?).unwrap_or_else(|| "".into());
    let attribute = attribute.or(named.get("attribute")?);
    named.assert_all_used()?;
    if value.is_undefined() {
        return Err(ErrorKind::UndefinedError.into());
    }
    let items = match attribute {
        Some(name) => {
            let named = Kwargs::from_iter([("attribute", name)]);
            state.apply_filter("map", &[value.clone(), named.into()])?
        }
        None => value.clone(),
    };
    let text = |item: Value| {
        state.consume_fuel(1 + item.as_str().map_or(0, str::len) as u64 / 16)?;
        if item.is_undefined() {
            let hint =
                "check each var and attribute in it; `| select(\"defined\")` leaves such items out";
            return Err(refusal("an item of the list to join is not defined", hint));
        }
        string(&item)
    };
    let texts = items.try_iter()?.map(text).collect::<Result<Vec<_>, _>>()?;
    Value::from_function(minijinja::filters::join).call(state, &[texts.into(), joiner])
}

/// The filter, on what a macro wrote without the guard's spelling.
fn on_restored(
    filter: Value,
) -> impl Fn(&mut State, &Value, Rest<ValueOrKwargs>) -> Result<Value, Error> {
    move |state, value, others| {
        let first =
            value.as_str().map_or_else(|| value.clone(), |text| guard::restore(text).into());
        filter.call(state, &[vec![first], others.into_values()].concat())
    }
}

fn bytes(value: &Value) -> Result<Cow<'_, [u8]>, Error> {
    Ok(match value.as_bytes().filter(|_| value.kind() == ValueKind::Bytes) {
        Some(bytes) => bytes.into(),
        None => value::to_text(value)?.into_bytes().into(),
    })
}

fn b64decode(value: &Value) -> Result<String, Error> {
    let text = BASE64_STANDARD.decode(bytes(value)?).ok().and_then(|b| String::from_utf8(b).ok());
    let text = text.ok_or_else(|| {
        refusal("the value is not UTF-8 text in base64", "check how it was encoded")
    })?;
    Ok(guard::admit(&text).into())
}

fn required(value: &Value, message: Option<&str>) -> Result<Value, Error> {
    if value.is_undefined() || value.is_none() || value.as_str() == Some("") {
        let message = guard::restore(message.unwrap_or("a required value is missing or empty"));
        return Err(refusal(message, "set it under `vars`"));
    }
    Ok(value.clone())
}

/// JSON that a YAML parser reads the same.
fn json_text(node: &Node, indented: bool) -> String {
    let text = json::to_string(node, json::Options { indented, floats_only: false });
    let mut out = String::with_capacity(text.len());
    for c in text.chars() {
        match c != '\n' && guard::is_unprintable(c) {
            true => out.push_str(&format!("\\u{:04x}", u32::from(c))),
            false => out.push(c),
        }
    }
    out
}

/// Printing and parsing are much slower than the copying that minijinja charges for.
fn charge(state: &State, bytes: usize) -> Result<(), Error> {
    state.consume_fuel(bytes as u64 / 8)
}

fn typed(state: &State, value: &Value) -> Result<Node, Error> {
    let node = value::to_node(value, Origin::UNKNOWN)?;
    charge(state, node.weight())?;
    let number = |scalar: &Scalar, origin| match scalar.tag {
        Tag::Float => {
            let (text, tag) = typing::canonical(&scalar.text, scalar.tag, origin)?;
            Ok(Some(Node::plain(text, tag, origin)))
        }
        _ => Ok(None),
    };
    Ok(node.with_scalars(&mut { number }).map_err(from_diagnostic)?.unwrap_or(node))
}

/// A `'` is protected, so that the result can stand between single quotes.
fn to_json(
    state: &State,
    value: &Value,
    indent: Option<Value>,
    named: Kwargs,
) -> Result<Value, Error> {
    let indented = indent.or(named.get("indent")?).is_some_and(|indent| indent.is_true());
    named.assert_all_used()?;
    let text = json_text(&typed(state, value)?, indented);
    Ok(Value::from_safe_string(guard::spelled(&guard::admit(&text), |_, c| {
        c == '\'' && guard::is_on()
    })))
}

/// A string of several lines is quoted, so it does not depend on what is around it.
fn to_yaml(state: &State, value: &Value) -> Result<Value, Error> {
    let node = typed(state, value)?;
    let on_one_line = |scalar: &Scalar, origin| {
        // The printer writes the text of a number as it is.
        let quoted = || Node::plain(json_text(&scalar.clone().at(origin), false), Tag::Int, origin);
        scalar.text.contains(guard::is_unprintable).then(quoted)
    };
    let text = print::to_string(&node.map_scalars(on_one_line), Layout::Unsorted);
    Ok(Value::from_safe_string(guard::admit(text.trim_end_matches('\n')).into()))
}

/// It reads as vars are read. The values in what a macro wrote stay guarded until the text is parsed.
fn from_yaml(state: &State, value: &Value) -> Result<Value, Error> {
    let written = value.as_str().filter(|_| value.is_safe());
    let text = written.map_or_else(|| value::to_text(value), |text| Ok(text.to_owned()))?;
    charge(state, text.len() * 4)?;
    let source = Sources::default().add_file(String::new(), text);
    let node = yaml::parse_one(&source)
        .and_then(|node| match written {
            Some(_) => Ok(guard::restored(&node)?.unwrap_or(node)),
            None => Ok(node),
        })
        .and_then(|node| node.refuse_repeats().map(|()| node))
        .map_err(|error| refusal(error.message(), "check the text that goes into `fromyaml`"))?;
    let mut warnings = Vec::new();
    let node = yaml::as_spelled(&node, &Trail::Top, &mut warnings);
    if !warnings.is_empty() {
        AmbiguousTexts::note(state, &source.text);
    }
    Ok(value::from_node(&node, &ReadUnexpanded::default()))
}

/// Jinja's `indent`. The lines of a value stay data; only the breaks between them become layout.
fn indent(state: &State, value: &Value, arguments: Rest<ValueOrKwargs>) -> Result<Value, Error> {
    let arguments = arguments.into_values();
    let (width, first, blank, named): (Option<usize>, Option<bool>, Option<bool>, Kwargs) =
        from_args(&arguments)?;
    let width = width.or(named.get("width")?).unwrap_or(4);
    let first = first.or(named.get("first")?).unwrap_or(false);
    let blank = blank.or(named.get("blank")?).unwrap_or(false);
    named.assert_all_used()?;
    let text = value
        .as_str()
        .map_or_else(|| value::to_text(value).map(Cow::Owned), |text| Ok(text.into()))?;
    let lines = lines(&text, value.is_safe());
    state.consume_fuel((lines.len() as u64).saturating_mul(1 + width as u64))?;

    let is_data = !value.is_safe() && guard::is_on();
    let mut out = String::with_capacity(text.len());
    for (at, (before, line)) in lines.iter().enumerate() {
        out.push_str(before);
        if (at > 0 || first) && (blank || !line.is_empty()) {
            out.extend(std::iter::repeat_n(' ', width));
        }
        if !is_data {
            out.push_str(line);
        } else if !line.is_empty() {
            out.extend((lines.len() > 1).then_some(guard::INDENTED));
            out.push_str(&guard::protect(line));
        }
    }
    Ok(if out.is_empty() && !value.is_safe() {
        Value::from(out)
    } else {
        Value::from_safe_string(out)
    })
}

/// Each line, after the break that leads to it. YAML keeps its own breaks, of which a carriage
/// return alone is one; in a value that is data.
fn lines(text: &str, is_yaml: bool) -> Vec<(&str, &str)> {
    let (mut lines, mut before, mut rest) = (Vec::new(), "", text);
    while !rest.is_empty() {
        let end = rest.find(|c| c == '\n' || (is_yaml && c == '\r')).unwrap_or(rest.len());
        let (line, after) = rest.split_at(end);
        lines.push((before, line.strip_suffix('\r').filter(|_| !after.is_empty()).unwrap_or(line)));
        (before, rest) =
            after.split_at(if after.starts_with("\r\n") { 2 } else { after.len().min(1) });
    }
    lines
}
