//! The JSON Schemas of drench's own files, for editors. A test here writes them to `schemas/`.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};

use super::file::{
    AcceptSpec, ImageSpec, ManifestType, Metadata, OverlaySpec, ParallelSpec, PatchSpec, Spec,
    SubstituteFrom,
};
use super::hints::Rule;
use crate::engines::genesis::stores::{Backend, FileSpec, SourceSpec};
use crate::engines::single::KustomizeSpec;
use crate::kube::filter::FilterSpec;
use crate::yaml::{At, Kept, Node, Text};

macro_rules! inline_schema {
    ($type:ty, $schema:expr) => {
        impl JsonSchema for $type {
            fn inline_schema() -> bool {
                true
            }

            fn schema_name() -> Cow<'static, str> {
                stringify!($type).into()
            }

            fn json_schema(generator: &mut SchemaGenerator) -> Schema {
                $schema(generator)
            }
        }
    };
}

/// Gives each `Wrapper<T>` the schema of `T`. No blanket impl can, because `Text` is a foreign type
/// that has no schema.
macro_rules! transparent {
    ($wrapper:ident: $($inner:ty),*) => {
        $(inline_schema!($wrapper<$inner>, SchemaGenerator::subschema_for::<$inner>);)*
    };
}

inline_schema!(Node, |_| json_schema!({}));
// A string field takes any single value as it is typed.
inline_schema!(At<Text>, |_| json_schema!({"type": ["string", "number", "boolean"]}));
transparent!(At: Metadata, Spec, ManifestType, KustomizeSpec, ParallelSpec, Rule);
transparent!(At: FilterSpec, ImageSpec, PatchSpec, SubstituteFrom);
transparent!(At: Backend, FileSpec, SourceSpec, AcceptSpec, Vec<At<Text>>);
transparent!(Kept: OverlaySpec, At<FilterSpec>);

#[cfg(test)]
mod tests {
    use std::fs;
    use std::path::{Path, PathBuf};

    use schemars::generate::SchemaSettings;
    use schemars::transform::RecursiveTransform;
    use serde_json::{Value as Json, json};

    use super::*;
    use crate::config::{file::ProjectFile, hints::HintFile, vars::to_json};
    use crate::diagnostic::Sources;
    use crate::yaml;

    fn repository(path: &str) -> PathBuf {
        Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
    }

    /// As the decoder has it: an unknown field is an error, and a null one is absent.
    fn as_decoded(schema: &mut Schema) {
        let required = schema.get("required").and_then(Json::as_array).cloned().unwrap_or_default();
        let Some(Json::Object(fields)) = schema.get_mut("properties") else { return };
        for (name, field) in fields {
            assert!(field.get("description").is_some(), "`{name}` needs a doc comment");
            field.as_object_mut().unwrap().remove("default");
            match field.get_mut("type").filter(|_| !required.contains(&json!(name))) {
                Some(Json::Array(types)) if !types.contains(&json!("null")) => {
                    types.push(json!("null"))
                }
                Some(one @ Json::String(_)) => *one = json!([one, "null"]),
                _ => {}
            }
        }
        schema.insert("additionalProperties".into(), false.into());
    }

    /// Draft 7, which every editor reads.
    fn schema<T: JsonSchema>(title: &str) -> Json {
        let settings = SchemaSettings::draft07().with_transform(RecursiveTransform(as_decoded));
        let mut schema = settings.into_generator().into_root_schema_for::<T>().to_value();
        schema["title"] = title.into();
        schema
    }

    fn project() -> Json {
        schema::<ProjectFile>("drench.yaml")
    }

    fn hint() -> Json {
        schema::<HintFile>("drench.hint.yaml")
    }

    fn read(text: &str) -> Json {
        to_json(&yaml::parse_one(&Sources::default().add_file(String::new(), text.into())).unwrap())
    }

    #[test]
    fn the_golden_schemas_follow_the_types() {
        for (name, schema) in [("drench", project()), ("drench.hint", hint())] {
            let path = repository(&format!("schemas/{name}.schema.json"));
            let text = format!("{schema:#}\n");
            if std::env::var_os("UPDATE_GOLDENS").is_some_and(|value| value == "1") {
                fs::write(&path, &text).unwrap();
            }
            let is_current = fs::read_to_string(&path).is_ok_and(|written| written == text);
            assert!(is_current, "{} is stale; scripts/update-goldens rewrites it", path.display());
        }
    }

    /// The name and text of each file of a fixture, which is a directory or an archive.
    fn files(case: &Path) -> Vec<(String, String)> {
        if case.is_dir() {
            let paths =
                walkdir::WalkDir::new(case).into_iter().map(|entry| entry.unwrap().into_path());
            let file =
                |path: PathBuf| Some((path.display().to_string(), fs::read_to_string(path).ok()?));
            return paths.filter_map(file).collect();
        }
        let archive = fs::read_to_string(case).unwrap();
        let file =
            |part: &str| part.split_once(" --\n").map(|(name, text)| (name.into(), text.into()));
        archive.split("\n-- ").skip(1).filter_map(file).collect()
    }

    #[test]
    fn the_files_of_every_project_that_works_are_valid() {
        let validators =
            [project(), hint()].map(|schema| jsonschema::validator_for(&schema).unwrap());
        let mut counts = [0; 2];
        for case in fs::read_dir(repository("fixtures/projects")).unwrap() {
            let case = case.unwrap().path();
            let golden = format!("golden/projects/{}.txt", case.file_stem().unwrap().display());
            if fs::read_to_string(repository(&golden)).unwrap().contains("\nexit 2\n") {
                continue;
            }
            for (name, text) in files(&case) {
                let is_hint = name.contains("drench.hint.");
                if is_hint || text.contains("apiVersion: drench/v1") {
                    counts[usize::from(is_hint)] += 1;
                    if let Err(error) = validators[usize::from(is_hint)].validate(&read(&text)) {
                        panic!("{}: {name}{}: {error}", case.display(), error.instance_path());
                    }
                }
            }
        }
        assert!(counts[0] >= 10 && counts[1] >= 5, "{counts:?}");
    }

    #[test]
    fn an_unknown_field_is_invalid_at_any_depth() {
        let spec = |spec| format!("{{apiVersion: drench/v1, kind: Project, spec: {spec}}}");
        let cases = [
            (project(), spec("{FIELD: []}"), "manifests"),
            (project(), spec("{environments: {dev: {FIELD: []}}}"), "extends"),
            (project(), spec("{manifests: [{parallel: {children: [{FIELD: []}]}}]}"), "tags"),
            (
                project(),
                spec("{manifests: [{overlay: {patches: [{target: {FIELD: a}}]}}]}"),
                "kind",
            ),
            (project(), spec("{manifests: [{filter: {not: {FIELD: a}}}]}"), "kind"),
            (hint(), "{FIELD: []}".into(), "rules"),
            (hint(), "{vars: {a: {type: string, FIELD: true}}}".into(), "required"),
        ];
        for (schema, text, field) in cases {
            assert!(jsonschema::is_valid(&schema, &read(&text.replace("FIELD", field))), "{text}");
            assert!(!jsonschema::is_valid(&schema, &read(&text)), "{text}");
        }
    }
}
