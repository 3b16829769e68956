//! `.Chart` as Helm 3 has it: a struct, where Helm 4 has a map.

use crate::engines::gotemplate::{Dict, List, Object, Type, Value};

/// A struct's name, and each field's name in templates and in JSON.
type Shape = (&'static str, &'static [(&'static str, &'static str)]);

const CHART: Shape = (
    "struct { chart.Metadata; IsRoot bool }",
    &[
        ("Name", "name"),
        ("Home", "home"),
        ("Sources", "sources"),
        ("Version", "version"),
        ("Description", "description"),
        ("Keywords", "keywords"),
        ("Maintainers", "maintainers"),
        ("Icon", "icon"),
        ("APIVersion", "apiVersion"),
        ("Condition", "condition"),
        ("Tags", "tags"),
        ("AppVersion", "appVersion"),
        ("Deprecated", "deprecated"),
        ("Annotations", "annotations"),
        ("KubeVersion", "kubeVersion"),
        ("Dependencies", "dependencies"),
        ("Type", "type"),
        ("IsRoot", "IsRoot"),
    ],
);
const MAINTAINER: Shape =
    ("*chart.Maintainer", &[("Name", "name"), ("Email", "email"), ("URL", "url")]);
const DEPENDENCY: Shape = (
    "*chart.Dependency",
    &[
        ("Name", "name"),
        ("Version", "version"),
        ("Repository", "repository"),
        ("Condition", "condition"),
        ("Tags", "tags"),
        ("Enabled", "enabled"),
        ("ImportValues", "import-values"),
        ("Alias", "alias"),
    ],
);

/// JSON has these even when they are empty.
const NEVER_OMITTED: [&str; 2] = ["IsRoot", "repository"];

/// `fields` is the map of Helm 4.
pub fn as_struct(fields: Dict) -> Value {
    Value::object(Struct { shape: CHART, fields })
}

struct Struct {
    shape: Shape,
    fields: Dict,
}

impl Struct {
    fn value(&self, name: &str) -> Value {
        let value = self.fields.get(name).unwrap_or_default();
        let structs = |shape| {
            let one = |item: &Value| Value::object(Self { shape, fields: item.dict() });
            Value::List(value.items().iter().map(one).collect())
        };
        match (name, &value) {
            (_, Value::List(list)) if list.is_empty() => List::nil(&Type::STRINGS).into(),
            ("Maintainers", _) => structs(MAINTAINER),
            ("Dependencies", _) => structs(DEPENDENCY),
            _ => value,
        }
    }
}

impl Object for Struct {
    fn type_name(&self) -> &'static str {
        self.shape.0
    }

    fn fields(&self) -> Vec<(&'static str, Value)> {
        self.shape.1.iter().map(|(name, _)| (*name, self.value(name))).collect()
    }

    fn field(&self, name: &str) -> Option<Value> {
        self.fields.contains(name).then(|| self.value(name))
    }

    fn json_fields(&self) -> Vec<(&'static str, Value)> {
        let fields = self.shape.1.iter().map(|(name, json)| (*json, self.value(name)));
        fields.filter(|(json, value)| value.is_true() || NEVER_OMITTED.contains(json)).collect()
    }
}
