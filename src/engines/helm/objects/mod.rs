//! What a chart's templates find in `.`.

mod capabilities;
mod chart;
mod files;

pub use capabilities::{HELM_VERSION, KubeVersion, capabilities};
pub use files::pointer_error;

use super::subcharts::ChartInstance;
use super::values::{leaf, table};
use super::{HelmVersion, Release, functions};
use crate::engines::gotemplate::{Dict, Function, Param, Type, Value};

/// The type of `.` and `.Values`, but not of the maps inside them.
pub fn values_type(version: HelmVersion) -> &'static Type {
    const VALUES: Type = Type { name: "common.Values", method: values_method, ..Type::DICT };
    if version.is_three() { &Type { name: "chartutil.Values", ..VALUES } } else { &VALUES }
}

fn values_method(name: &str) -> Option<Function> {
    Some(match name {
        "AsMap" => Function::new(&[], |_, args| {
            let values = args[0].dict();
            Ok(if values.is_empty() { Dict::default() } else { values.typed(&Type::DICT) }.into())
        }),
        "YAML" => Function::new(&[], |_, args| {
            Ok([&*functions::to_yaml(&args[0])?, b"\n"].concat().into())
        }),
        "Table" => Function::new(&[Param::Str], |_, args| {
            let found = table(&args[0].dict(), &String::from_utf8_lossy(args[1].bytes()));
            Ok(found.ok_or("there is no map at this path")?.typed(args[0].dict().ty).into())
        }),
        "PathValue" => Function::new(&[Param::Str], |_, args| {
            let found = leaf(&args[0].dict(), &String::from_utf8_lossy(args[1].bytes()));
            Ok(found.ok_or("there is a map at this path, or nothing")?)
        }),
        _ => return None,
    })
}

pub fn release(release: &Release) -> Value {
    Value::Dict(Dict::from_iter([
        ("Name", release.name.as_str().into()),
        ("Namespace", release.namespace.as_str().into()),
        ("IsUpgrade", release.is_upgrade.into()),
        ("IsInstall", (!release.is_upgrade).into()),
        ("Revision", Value::int(release.revision)),
        ("Service", "Helm".into()),
    ]))
}

/// `.` for one chart's templates, but for `Release`, `Capabilities`, `Subcharts` and `Template`.
pub fn scope(member: &ChartInstance, values: Dict, is_root: bool, release: &Release) -> Dict {
    let chart = member.chart.metadata.to_dict();
    chart.insert("Name", member.name.into());
    chart.insert("IsRoot", is_root.into());
    chart.insert(
        "Dependencies",
        Value::List(member.dependencies.iter().map(|it| it.to_value()).collect()),
    );
    if let Some(version) = release.chart_version.as_deref().filter(|_| is_root) {
        chart.insert("Version", version.into());
    }
    let helm = release.helm_version;
    Dict::from_iter([
        ("Chart", if helm.is_three() { chart::as_struct(chart) } else { chart.into() }),
        ("Files", files::of(member.chart)),
        ("Values", values.typed(values_type(helm)).into()),
    ])
}
