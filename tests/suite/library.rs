//! The library, through its public interface alone.

mod editing;
mod loading;
mod rendering;
mod selecting;

use drench::{Diagnostic, Environment, Error, Manifest, Predicate, Project, Rendered, Resource};

#[track_caller]
fn parse(text: &str) -> Manifest {
    text.parse().unwrap()
}

#[track_caller]
fn only(text: &str) -> Resource {
    let manifest = parse(text);
    assert_eq!(manifest.resources().len(), 1);
    manifest.resources()[0].clone()
}

fn names(manifest: &Manifest) -> String {
    manifest.into_iter().map(Resource::name).collect::<Vec<_>>().join(" ")
}

/// The message of the only problem, and `file:line` if it has a place.
#[track_caller]
fn problem<T: std::fmt::Debug>(result: Result<T, Error>) -> String {
    let error = result.unwrap_err();
    let [problem] = error.diagnostics() else { panic!("expected one problem: {error}") };
    match problem.file().zip(problem.line()) {
        Some((file, line)) => {
            format!("{}:{line}: {}", file.rsplit('/').next().unwrap(), problem.message())
        }
        None => problem.message().to_owned(),
    }
}

/// On the stack that Rust gives a new thread, whatever the test runner's is.
fn on_ordinary_stack(test: impl FnOnce() + Send + 'static) {
    std::thread::Builder::new().stack_size(2 << 20).spawn(test).unwrap().join().unwrap();
}

const _: () = {
    const fn can_be_shared<T: Send + Sync + std::fmt::Debug + 'static>() {}
    can_be_shared::<(Manifest, Resource, Predicate, Project, Rendered, Environment)>();
    can_be_shared::<(Error, Diagnostic)>();
};
