//! The functions that rules can call beyond the crate's, and those that `prepare` puts into rules.
//! The names of the latter start with `@`, so no rule can spell them.

use std::sync::{Arc, LazyLock};

use cel::common::ast::{ComprehensionExpr, Expr, ListExpr, LiteralValue};
use cel::common::functions::Function;
use cel::common::types::{
    CelBool, CelBytes, CelDouble, CelInt, CelList, CelMap, CelOptional, CelString, DOUBLE_TYPE,
    DYN_TYPE, INT_TYPE, Kind, LIST_TYPE, STRING_TYPE, Type,
};
use cel::common::value::{CowVal, Val};
use cel::parser::{Macro, MacroExprHelper};
use cel::{DeclarationError, Env, ExecutionError, IdedExpr};

use super::steps::spend;
use crate::inputs::Memo;
use crate::kube::schema::{Pattern, quantity};

const BYTES_PER_STEP: usize = 64;

type Arguments<'b, 'v> = Vec<CowVal<'b, 'v>>;
type CallResult<'b, 'v> = Result<CowVal<'b, 'v>, ExecutionError>;

pub static ENVIRONMENT: LazyLock<Arc<Env>> =
    LazyLock::new(|| Arc::new(environment().expect("every declaration is unique")));

/// The crate would compile a pattern at every call.
static PATTERNS: LazyLock<Memo<String, Arc<Pattern>>> = LazyLock::new(Memo::default);

fn environment() -> Result<Env, DeclarationError> {
    let mut env = Env::stdlib();
    env.add_extension(cel::extensions::strings)?;
    env.add_macro(Macro::receiver("bind", 3, |helper, target, arguments| {
        Ok(bind(helper, target, arguments))
    }))?;
    let functions: [(&str, Vec<Type>, Function); _] = [
        ("@spend", vec![DYN_TYPE], spent),
        ("@_==_", vec![DYN_TYPE, DYN_TYPE], |a| truth(equal(&*a[0], &*a[1])?)),
        ("@_!=_", vec![DYN_TYPE, DYN_TYPE], |a| truth(!equal(&*a[0], &*a[1])?)),
        ("@@in", vec![DYN_TYPE, DYN_TYPE], |a| truth(holds(&*a[1], &*a[0])?)),
        ("@matches", vec![STRING_TYPE, STRING_TYPE], matches),
        ("@replace", vec![STRING_TYPE, STRING_TYPE, STRING_TYPE], replace),
        ("@replace", vec![STRING_TYPE, STRING_TYPE, STRING_TYPE, INT_TYPE], replace),
        ("@join", vec![LIST_TYPE], join),
        ("@join", vec![LIST_TYPE, STRING_TYPE], join),
        ("@whole", vec![DYN_TYPE], whole_duration),
        ("sets.contains", vec![LIST_TYPE, LIST_TYPE], |a| truth(missing(&*a[0], &*a[1])? == 0)),
        ("sets.intersects", vec![LIST_TYPE, LIST_TYPE], |a| {
            truth(missing(&*a[0], &*a[1])? < items(&*a[1]).len())
        }),
        ("sets.equivalent", vec![LIST_TYPE, LIST_TYPE], |a| {
            truth(missing(&*a[0], &*a[1])? + missing(&*a[1], &*a[0])? == 0)
        }),
        ("isQuantity", vec![DYN_TYPE], |a| truth(amount(&*a[0]).is_some())),
        ("quantity", vec![DYN_TYPE], |a| {
            Ok(CowVal::owned(CelDouble::from(amount(&*a[0]).ok_or_else(|| refusal("quantity"))?)))
        }),
    ];
    for (at, (name, arguments, function)) in functions.into_iter().enumerate() {
        env.add_overload(name, &at.to_string(), arguments, function)?;
    }
    // A quantity is a double here. These let a rule that was written for a server run as it is.
    let methods: [(&str, Function); _] = [
        ("isLessThan", |a| truth(amount(&*a[0]) < amount(&*a[1]))),
        ("isGreaterThan", |a| truth(amount(&*a[0]) > amount(&*a[1]))),
        ("compareTo", |a| {
            let order = amount(&*a[0]).partial_cmp(&amount(&*a[1]));
            Ok(CowVal::owned(CelInt::from(order.ok_or_else(|| refusal("compareTo"))? as i64)))
        }),
    ];
    for (name, method) in methods {
        env.add_member_overload(name, name, DOUBLE_TYPE, vec![DOUBLE_TYPE], method)?;
    }
    Ok(env)
}

/// `cel.bind(name, value, result)` is a loop over nothing, whose accumulator is the variable.
fn bind(
    helper: &mut MacroExprHelper,
    target: &mut Option<IdedExpr>,
    arguments: &mut Vec<IdedExpr>,
) -> Option<IdedExpr> {
    let (Expr::Ident(namespace), Expr::Ident(name)) = (&target.as_ref()?.expr, &arguments[0].expr)
    else {
        return None;
    };
    let name = (namespace == "cel").then(|| name.clone())?;
    let (result, accu_init) = (arguments.pop()?, arguments.pop()?);
    let mut never = || helper.next_expr(Expr::Literal(LiteralValue::Boolean(false.into())));
    let (loop_cond, loop_step) = (never(), never());
    let iter_range = helper.next_expr(Expr::List(ListExpr::default()));
    let (iter_var, iter_var2, accu_var) = ("@none".into(), None, name);
    let binding = ComprehensionExpr {
        iter_range,
        iter_var,
        iter_var2,
        accu_var,
        accu_init,
        loop_cond,
        loop_step,
        result,
    };
    Some(helper.next_expr(Expr::Comprehension(Box::new(binding))))
}

/// The steps that it takes to copy a value.
pub fn weight(value: &dyn Val) -> usize {
    let inner = if let Some(text) = value.downcast_ref::<CelString>() {
        text.inner().len() / BYTES_PER_STEP
    } else if let Some(bytes) = value.downcast_ref::<CelBytes>() {
        bytes.inner().len() / BYTES_PER_STEP
    } else if let Some(map) = value.downcast_ref::<CelMap>() {
        map.iter().map(|(key, value)| weight(key.inner()) + weight(value.as_ref())).sum()
    } else if let Some(optional) = value.downcast_ref::<CelOptional>() {
        optional.option().map_or(0, weight)
    } else {
        items(value).iter().map(|item| weight(item.as_ref())).sum()
    };
    1 + inner
}

fn spent<'b, 'v>(mut arguments: Arguments<'b, 'v>) -> CallResult<'b, 'v> {
    let value = arguments.remove(0);
    spend(weight(&*value)).map(|()| value)
}

/// The crate's own maps are equal only to their like.
fn equal(a: &dyn Val, b: &dyn Val) -> Result<bool, ExecutionError> {
    spend(1)?;
    let size = |value: &dyn Val| value.as_sizer().map(|sizer| *sizer.size().inner());
    if let (Some(a), Some(b)) = (a.downcast_ref::<CelOptional>(), b.downcast_ref::<CelOptional>())
        && let (Some(a), Some(b)) = (a.option(), b.option())
    {
        return equal(a, b);
    }
    match (a.get_type().kind(), b.get_type().kind()) {
        (Kind::List, Kind::List) | (Kind::Map, Kind::Map) if size(a) != size(b) => {
            return Ok(false);
        }
        (Kind::List, Kind::List) => {
            for (a, b) in items(a).iter().zip(items(b)) {
                if !equal(a.as_ref(), b.as_ref())? {
                    return Ok(false);
                }
            }
        }
        (Kind::Map, Kind::Map) => {
            let (Some(keys), Some(a), Some(b)) = (a.as_iterable(), a.as_indexer(), b.as_indexer())
            else {
                return Ok(false);
            };
            let mut keys = keys.iter();
            while let Some(key) = keys.next() {
                match b.get(key) {
                    Ok(other) if equal(&*a.get(key)?, &*other)? => {}
                    _ => return Ok(false),
                }
            }
        }
        _ => return Ok(a.equals(b)),
    }
    Ok(true)
}

fn holds(collection: &dyn Val, wanted: &dyn Val) -> Result<bool, ExecutionError> {
    if collection.get_type().kind() != Kind::List {
        let types = || [wanted, collection].map(|value| value.get_type().name().to_owned()).into();
        let map = collection.as_container();
        return map
            .ok_or_else(|| ExecutionError::no_such_overload("in", types()))?
            .contains(wanted);
    }
    items(collection)
        .iter()
        .try_fold(false, |found, item| Ok(found || equal(item.as_ref(), wanted)?))
}

/// How many items of `wanted` are not in `list`.
fn missing(list: &dyn Val, wanted: &dyn Val) -> Result<usize, ExecutionError> {
    items(wanted).iter().map(|item| Ok(usize::from(!holds(list, item.as_ref())?))).sum()
}

pub fn pattern(text: &str) -> Arc<Pattern> {
    PATTERNS.get_or_make(text, || Arc::new(Pattern::new(text)))
}

fn matches<'b, 'v>(arguments: Arguments<'b, 'v>) -> CallResult<'b, 'v> {
    let found = pattern(text(&*arguments[1])).matches(text(&*arguments[0]));
    truth(found.ok_or_else(|| refusal("matches"))?)
}

/// The crate stops at what it cannot read, so it would take `1h30` for an hour.
fn whole_duration<'b, 'v>(mut arguments: Arguments<'b, 'v>) -> CallResult<'b, 'v> {
    let value = arguments.remove(0);
    let form = pattern(r"^-?(0|((\d+\.?\d*|\.\d+)(ns|us|ms|s|m|h))+)$");
    match value.downcast_ref::<CelString>().and_then(|text| form.matches(text.inner())) {
        Some(false) => Err(refusal("duration")),
        _ => Ok(value),
    }
}

/// Like `join`, this spends its steps first, since its result can be far larger than its arguments.
fn replace<'b, 'v>(arguments: Arguments<'b, 'v>) -> CallResult<'b, 'v> {
    let [whole, old, new] = [0, 1, 2].map(|at| text(&*arguments[at]));
    let most = arguments.get(3).and_then(|most| most.downcast_ref::<CelInt>());
    let most = most.and_then(|most| usize::try_from(*most.inner()).ok()).unwrap_or(usize::MAX);
    spend(whole.matches(old).take(most).count().saturating_mul(new.len()) / BYTES_PER_STEP)?;
    Ok(CowVal::owned(CelString::from(whole.replacen(old, new, most))))
}

fn join<'b, 'v>(arguments: Arguments<'b, 'v>) -> CallResult<'b, 'v> {
    let separator = arguments.get(1).map_or("", |separator| text(&**separator));
    let parts = items(&*arguments[0]).iter().map(|part| part.downcast_ref::<CelString>());
    let parts: Option<Vec<&str>> = parts.map(|part| Some(part?.inner())).collect();
    let parts = parts.ok_or_else(|| refusal("join"))?;
    spend(parts.len().saturating_mul(separator.len()) / BYTES_PER_STEP)?;
    Ok(CowVal::owned(CelString::from(parts.join(separator))))
}

/// YAML lets a quantity be a bare number.
fn amount(value: &dyn Val) -> Option<f64> {
    let whole = value.downcast_ref::<CelInt>().map(|number| *number.inner() as f64);
    let fraction = value.downcast_ref::<CelDouble>().map(|number| *number.inner());
    whole.or(fraction).or_else(|| quantity(text(value)))
}

fn items<'b, 'v>(value: &'b (dyn Val + 'v)) -> &'b [Box<dyn Val + 'v>] {
    value.downcast_ref::<CelList>().map_or(&[], CelList::inner)
}

fn text<'b>(value: &'b (dyn Val + '_)) -> &'b str {
    value.downcast_ref::<CelString>().map_or("", CelString::inner)
}

fn truth<'b, 'v>(value: bool) -> CallResult<'b, 'v> {
    Ok(CowVal::owned(CelBool::from(value)))
}

fn refusal(function: &str) -> ExecutionError {
    ExecutionError::function_error(function, "")
}
