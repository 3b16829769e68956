//! Parses a rule, checks its names, and makes it count its steps.

use cel::common::ast::{CallExpr, EntryExpr, Expr, LiteralValue, SourceInfo};
use cel::{IdedExpr, ParseErrors};

use super::functions::{ENVIRONMENT, pattern};
use crate::diagnostic::{Diagnostic, Origin, Result, Sources, choices, closest};
use crate::yaml::{At, Text};

const MAX_RULE_BYTES: usize = 16 << 10;

const TYPES: &str = "bool bytes double int list map null_type optional_type string type uint";

/// The variables that a rule can read.
#[derive(Clone, Copy, PartialEq)]
pub enum Names {
    /// A policy reads `object`, `env` and `vars`.
    Policy,
    Object,
    /// The object's top-level fields, whatever they are.
    Fields,
}

const FUNCTIONS: &str = "bool bytes charAt compareTo contains double dyn endsWith format hasValue \
    indexOf int isGreaterThan isLessThan isQuantity join lastIndexOf lowerAscii matches or orValue \
    quantity replace reverse size split startsWith string substring trim type uint upperAscii value \
    optional.none optional.of optional.ofNonZeroValue sets.contains sets.equivalent sets.intersects \
    strings.quote duration timestamp getDate getDayOfMonth getDayOfWeek getDayOfYear getFullYear \
    getHours getMilliseconds getMinutes getMonth getSeconds";
const NOT_BOOLEAN: &str =
    "_+_ _-_ _*_ _/_ _%_ -_ double duration int quantity size string timestamp uint";
/// The parser has expanded every call that has the right form.
const MACROS: &str = "all exists exists_one existsOne filter has map optMap optFlatMap bind";
/// `functions` has its own versions of these.
const REPLACED: [&str; 6] = ["_==_", "_!=_", "@in", "matches", "replace", "join"];

pub fn prepare(rule: &At<Text>, names: Names, sources: &Sources) -> Result<IdedExpr> {
    if rule.len() > MAX_RULE_BYTES {
        return Err(Diagnostic::error(rule.origin, "the rule is longer than 16 KiB")
            .hint("split it into several policies, or move its lists to `vars`"));
    }
    let start = sources.add_scalar(rule.origin, rule).origin(0);
    let parsed = ENVIRONMENT.parser().enable_ident_escape_syntax(true).parse_with_source_info(rule);
    let (mut expression, offsets) = parsed.map_err(|errors| syntax_error(&errors, rule, start))?;
    if names != Names::Policy && !may_be_boolean(&expression.expr) {
        return Err(Diagnostic::error(start, "the condition can never be true or false")
            .hint("compare it with something, or test a list with `exists` or `all`"));
    }
    let variables = match names {
        Names::Policy => ["object", "env", "vars"].map(String::from).into(),
        Names::Object => vec!["object".into()],
        Names::Fields => Vec::new(),
    };
    Rewriter { variables, names, offsets, start }.visit(&mut expression)?;
    Ok(expression)
}

/// Only the outermost operation is judged, since fields have no types here.
fn may_be_boolean(expression: &Expr) -> bool {
    match expression {
        Expr::Literal(value) => matches!(value, LiteralValue::Boolean(_)),
        Expr::List(_) | Expr::Map(_) => false,
        Expr::Call(call) => !is_among(NOT_BOOLEAN, &call.func_name),
        // `filter` and `map` gather a list. The accumulator of `cel.bind` is the user's variable.
        Expr::Comprehension(each) => {
            !each.accu_var.starts_with('@') || !matches!(each.accu_init.expr, Expr::List(_))
        }
        _ => true,
    }
}

fn syntax_error(errors: &ParseErrors, rule: &str, start: Origin) -> Diagnostic {
    let (problem, (line, column)) = errors.errors.first().map_or(("", (1, 1)), |e| (&e.msg, e.pos));
    let problem = problem.trim_start_matches("Syntax error: ").split(" expecting ").next();
    let [line, column] = [line, column].map(|n| usize::try_from(n - 1).unwrap_or(0));
    let before: usize = rule.split_inclusive('\n').take(line).map(str::len).sum();
    let hint = match rule.contains("{{") {
        true => "a rule takes no `{{ }}`: write `vars.name` or `env` as they are",
        false => "check its brackets and quotes, and write `==`, `&&`, `||` and `!`",
    };
    let message = format!("the rule is not valid CEL: {}", problem.unwrap_or_default());
    Diagnostic::error(start.advanced(before + column), message).hint(hint)
}

struct Rewriter {
    /// The variables in scope. Those that macros add start with `@`.
    variables: Vec<String>,
    names: Names,
    offsets: SourceInfo,
    start: Origin,
}

impl Rewriter {
    fn error(&self, id: u64, message: String) -> Diagnostic {
        let offset = self.offsets.offset_for(id).map_or(0, |(start, _)| start as usize);
        Diagnostic::error(self.start.advanced(offset), message)
    }

    /// A value can grow only by a function or by reading a variable, so those are what is charged.
    fn visit(&mut self, node: &mut IdedExpr) -> Result<()> {
        let id = node.id;
        match &mut node.expr {
            Expr::Ident(name) if name.starts_with('@') => {}
            Expr::Ident(name) if self.variables.contains(name) => charge(node),
            // As a test, a policy or a CRD's rule would have it. It would wait until the time is up.
            Expr::Ident(name) if self.names == Names::Fields && is_among("object self", name) => {
                return Err(self
                    .error(id, format!("a health check has no `{name}`"))
                    .hint("start from a top-level field, as in `status.ready`"));
            }
            Expr::Ident(_) if self.names == Names::Fields => charge(node),
            Expr::Ident(name) if !is_among(TYPES, name) => {
                let known = self.variables.iter().filter(|name| !name.starts_with(['@', '#']));
                return Err(self
                    .error(id, format!("unknown name `{name}`"))
                    .hint(choices(name, known)));
            }
            Expr::Ident(_) | Expr::Literal(_) => {}
            Expr::Select(select) => self.visit(&mut select.operand)?,
            Expr::List(list) => list.elements.iter_mut().try_for_each(|item| self.visit(item))?,
            Expr::Map(map) => {
                for entry in &mut map.entries {
                    if let EntryExpr::MapEntry(entry) = &mut entry.expr {
                        self.visit(&mut entry.key)?;
                        self.visit(&mut entry.value)?;
                    }
                }
            }
            Expr::Call(call) => {
                let is_function = call.func_name.starts_with(char::is_alphabetic);
                self.call(id, call, is_function)?;
                if is_function {
                    charge(node);
                }
            }
            Expr::Comprehension(each) => {
                self.visit(&mut each.iter_range)?;
                self.visit(&mut each.accu_init)?;
                let outer = self.variables.len();
                self.variables.extend([each.iter_var.clone(), each.accu_var.clone()]);
                let parts = [&mut each.loop_cond, &mut each.loop_step, &mut each.result];
                parts.into_iter().try_for_each(|part| self.visit(part))?;
                self.variables.truncate(outer);
                charge(&mut each.loop_cond);
            }
            Expr::Struct(_) | Expr::Unspecified => {
                let error = self.error(id, "a rule cannot build a message".into());
                return Err(error.hint("write a map, as in `{'a': 1}`"));
            }
        }
        Ok(())
    }

    fn call(&mut self, id: u64, call: &mut CallExpr, is_function: bool) -> Result<()> {
        if let Some(Expr::Ident(namespace)) = call.target.as_deref().map(|target| &target.expr)
            && !self.variables.contains(namespace)
            && is_among("optional sets strings", namespace)
        {
            (call.func_name, call.target) = (format!("{namespace}.{}", call.func_name), None);
        }
        let name = call.func_name.as_str();
        if is_among(MACROS, name) {
            let hint =
                "write `has(a.b)`, `list.all(item, test)` or `cel.bind(name, value, result)`";
            return Err(self
                .error(id, format!("`{name}` does not take these arguments"))
                .hint(hint));
        }
        if is_function && !is_among(FUNCTIONS, name) {
            let hint = match closest(name, FUNCTIONS.split(' ').chain(MACROS.split(' '))) {
                Some(near) => format!("did you mean `{near}`?"),
                None => "drench's manual lists the functions that a rule can call".to_owned(),
            };
            return Err(self.error(id, format!("unknown function `{name}`")).hint(hint));
        }
        if let ("matches", Some(last)) = (name, call.args.last())
            && let Expr::Literal(LiteralValue::String(text)) = &last.expr
            && pattern(text.inner()).matches("").is_none()
        {
            let error = self.error(last.id, "this is not a valid regular expression".into());
            return Err(error.hint("write it in RE2's syntax"));
        }
        if name == "duration" {
            call.args.iter_mut().for_each(|argument| pass_through("@whole", argument));
        } else if REPLACED.contains(&name) {
            call.func_name.insert(0, '@');
            call.args.splice(..0, call.target.take().map(|target| *target));
        }
        let target = call.target.as_deref_mut();
        target.into_iter().chain(&mut call.args).try_for_each(|part| self.visit(part))
    }
}

fn charge(node: &mut IdedExpr) {
    pass_through("@spend", node);
}

fn pass_through(function: &str, node: &mut IdedExpr) {
    let (id, args) = (node.id, vec![std::mem::take(node)]);
    *node = IdedExpr {
        id,
        expr: Expr::Call(CallExpr { func_name: function.into(), target: None, args }),
    };
}

pub fn is_function(name: &str) -> bool {
    name.starts_with('@') || is_among(FUNCTIONS, name)
}

fn is_among(names: &str, name: &str) -> bool {
    names.split(' ').any(|known| known == name)
}
