//! Jsonnet, evaluated by rsjsonnet. Its imports go through `Files`, and stay in their repository.

mod errors;
mod limits;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rsjsonnet_lang::arena::Arena;
use rsjsonnet_lang::interner::InternedStr;
use rsjsonnet_lang::program::{
    Callbacks, EvalError, EvalStackTraceItem, ImportError, NativeError, Program, Thunk, Value,
};
use rsjsonnet_lang::span::{SpanContextId, SpanId};

use crate::diagnostic::{Diagnostic, Origin, Result, Source};
use crate::engines::argocd::spec::JsonnetVariable;
use crate::inputs::{Files, paths};
use crate::yaml::{Node, json};

/// The parser recurses, and a chain of `local`s can be as long as its file.
const STACK_BYTES: usize = 256 << 20;

pub struct Settings<'a> {
    pub root: &'a Path,
    /// An import that is not beside its file is looked for in these, in order.
    pub libraries: Vec<PathBuf>,
    pub variables: &'a [JsonnetVariable],
    /// These go to a file that is a function.
    pub arguments: &'a [JsonnetVariable],
}

/// The value of a file. Jsonnet keeps no positions, so every node has the file's first line.
pub fn evaluate(
    files: &Files,
    (path, text): (&Path, &Source),
    settings: &Settings,
) -> Result<Node> {
    let origin = text.origin(0);
    let run = || {
        let arena = Arena::new();
        let (loaded, imported, failure) = Default::default();
        let mut host = Host { files, settings, loaded, imported, steps: 0, failure };
        host.run(&mut Program::new(&arena), path, text)
    };
    let printed = std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, run);
        thread.ok()?.join().ok()
    });
    let printed = printed.unwrap_or_else(|| {
        Err(Diagnostic::error(origin, "the Jsonnet evaluator could not finish this file"))
    });
    let value = serde_json::from_str(&printed.map_err(|error| error.or_at(origin))?);
    let value = value.map_err(|_| Diagnostic::error(origin, "the result nests too deep"))?;
    Ok(json::from_value(&value, origin))
}

struct Host<'a, 'p> {
    files: &'a Files,
    settings: &'a Settings<'a>,
    /// This has each text as it was evaluated, with the directory that it imports from.
    loaded: BTreeMap<SpanContextId, (Arc<Source>, PathBuf)>,
    imported: BTreeMap<PathBuf, Thunk<'p>>,
    steps: u64,
    /// A callback cannot say why it failed, so the reason waits here.
    failure: Option<Diagnostic>,
}

impl<'p> Host<'_, 'p> {
    fn run(&mut self, program: &mut Program<'p>, path: &Path, text: &Source) -> Result<String> {
        program.register_native_func(program.intern_str(limits::STEP), &[]);
        for (name, thunk) in self.bind(program, self.settings.variables)? {
            program.add_ext_var(name, &thunk);
        }
        let file = self.load(program, text, path)?;
        let mut value = program.eval_value(&file, self).map_err(|it| self.explain(program, it))?;
        if value.is_function() {
            let arguments = self.bind(program, self.settings.arguments)?;
            let called = program.eval_call(&file, &[], &arguments, self);
            value = called.map_err(|error| self.explain(program, error))?;
        }
        program.manifest_json(&value, false).map_err(|error| self.explain(program, error))
    }

    /// The last variable of a name wins.
    fn bind(
        &mut self,
        program: &mut Program<'p>,
        variables: &[JsonnetVariable],
    ) -> Result<Vec<(InternedStr<'p>, Thunk<'p>)>> {
        let by_name: BTreeMap<_, _> = variables.iter().map(|it| (it.name.as_str(), it)).collect();
        let mut bound = Vec::new();
        for (name, JsonnetVariable { value, code, .. }) in by_name {
            let thunk = match code {
                true => {
                    let text = self.files.sources.add_scalar(value.origin, value);
                    self.load(program, &text, &self.settings.root.join(name))?
                }
                false => program.value_to_thunk(&Value::string(value)),
            };
            bound.push((program.intern_str(name), thunk));
        }
        Ok(bound)
    }

    fn load(&mut self, program: &mut Program<'p>, text: &Source, path: &Path) -> Result<Thunk<'p>> {
        let text = limits::counted(text, &self.files.sources);
        let (context, _) = program.span_manager_mut().insert_source_context(text.text.len());
        let dir = path.parent().unwrap_or(path).to_owned();
        self.loaded.insert(context, (text.clone(), dir));
        let name = paths::relative(path, self.settings.root);
        let loaded =
            program.load_source(context, text.text.as_bytes(), true, &name.to_string_lossy());
        loaded.map_err(|error| {
            let (span, message) = errors::of_loading(&error);
            Diagnostic::error(self.origin(program, span), message).hint("correct the Jsonnet here")
        })
    }

    /// It is unknown for a place in the standard library, or in the checks around it.
    fn origin(&self, program: &Program<'p>, span: SpanId) -> Origin {
        let (context, start, _) = program.span_manager().get_span(span);
        let text = self.loaded.get(&context).filter(|_| start >= limits::PRELUDE.len());
        text.map_or(Origin::UNKNOWN, |(text, _)| text.origin(start))
    }

    fn explain(&mut self, program: &Program<'p>, error: EvalError) -> Diagnostic {
        let (spans, found) = errors::of_evaluation(error);
        let mut origins = spans.into_iter().map(|span| self.origin(program, span));
        let origin = origins.find(|origin| origin.is_known()).unwrap_or_default();
        self.failure.take().unwrap_or(found).or_at(origin)
    }

    fn find(&self, program: &Program<'p>, from: SpanId, path: &str) -> Result<PathBuf> {
        let (origin, root) = (self.origin(program, from), self.settings.root);
        let beside = self.loaded.get(&program.span_manager().get_span(from).0).map(|it| &it.1);
        for dir in beside.into_iter().chain(&self.settings.libraries) {
            let whole = paths::clean(&dir.join(path));
            let Ok(way) = whole.strip_prefix(root) else { continue };
            match self.files.find_if_there(root, way, origin)? {
                Some(found) if !found.is_dir && found.path.starts_with(root) => {
                    return Ok(found.path);
                }
                _ => {}
            }
        }
        Err(Diagnostic::error(origin, format!("the repository has no `{path}` to import"))
            .hint("write its path from this file, or list its directory under `jsonnet.libs`"))
    }

    fn or_note<T>(&mut self, result: Result<T>) -> Result<T, ImportError> {
        result.map_err(|error| {
            self.failure = Some(error);
            ImportError
        })
    }

    fn import_file(&mut self, program: &mut Program<'p>, path: PathBuf) -> Result<Thunk<'p>> {
        if let Some(known) = self.imported.get(&path) {
            return Ok(known.clone());
        }
        let thunk = self.load(program, &*self.files.text(&path, Origin::UNKNOWN)?, &path)?;
        Ok(self.imported.entry(path).or_insert(thunk).clone())
    }
}

impl<'p> Callbacks<'p> for Host<'_, 'p> {
    fn import(
        &mut self,
        program: &mut Program<'p>,
        from: SpanId,
        path: &str,
    ) -> Result<Thunk<'p>, ImportError> {
        let thunk = self.find(program, from, path).and_then(|path| self.import_file(program, path));
        self.or_note(thunk)
    }

    fn import_str(
        &mut self,
        program: &mut Program<'p>,
        from: SpanId,
        path: &str,
    ) -> Result<String, ImportError> {
        let bytes = self.import_bin(program, from, path)?;
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }

    fn import_bin(
        &mut self,
        program: &mut Program<'p>,
        from: SpanId,
        path: &str,
    ) -> Result<Vec<u8>, ImportError> {
        let found = self.find(program, from, path);
        self.or_note(found.and_then(|path| self.files.bytes(&path, Origin::UNKNOWN)))
    }

    fn trace(&mut self, _: &mut Program<'p>, _: &str, _: &[EvalStackTraceItem]) {}

    fn native_call(
        &mut self,
        _: &mut Program<'p>,
        _: InternedStr<'p>,
        _: &[Value<'p>],
    ) -> Result<Value<'p>, NativeError> {
        self.steps += 1;
        if self.steps <= limits::MAX_STEPS {
            return Ok(Value::bool(true));
        }
        let message = format!("this Jsonnet takes more than {} steps", limits::MAX_STEPS);
        let error = Diagnostic::error(Origin::UNKNOWN, message);
        self.failure = Some(error.hint("look for a recursion or a loop that does not end"));
        Err(NativeError)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::inputs::Memory;

    #[test]
    fn no_form_of_function_or_loop_escapes_the_count() {
        let files = Files::new(Memory::default(), "/".into());
        let root = Path::new("/");
        let settings = Settings { root, libraries: Vec::new(), variables: &[], arguments: &[] };
        for text in [
            "local again(n) = again(n + 1) tailstrict; again(0)",
            "local again = function(n) again(n + 1) tailstrict; again(0)",
            "{ again(n):: self.again(n + 1) tailstrict }.again(0)",
            "local all = std.range(1, 40); [0 for a in all for b in all for c in all]",
        ] {
            let source = files.sources.add_file("a.jsonnet".into(), text.into());
            let error =
                evaluate(&files, (&root.join("a.jsonnet"), &source), &settings).unwrap_err();
            assert!(error.message().ends_with("steps"), "{text}: {error}");
        }
    }
}
