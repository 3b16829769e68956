//! Finds the helmfiles, nested ones first, and gathers their releases.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::environment::Environment;
use super::hooks::{self, Hook};
use super::release::Scope;
use super::select::{self, Selector};
use super::session::{Session, parent};
use super::spec::{IfMissing, NestedSpec};
use super::state::{self, Loaded, State};
use super::{Content, DEFAULT_ENVIRONMENT, Dialect, Options, Release, glob, subset};
use crate::diagnostic::{Diagnostic, Origin, Result, in_order};
use crate::engines::helm::Charts;
use crate::engines::helm::respelling::Suspect;
use crate::inputs::Files;
use crate::yaml::{self, At, Node};

const FILE_NAMES: [&str; 2] = ["helmfile.yaml", "helmfile.yaml.gotmpl"];
const DIRECTORY_NAME: &str = "helmfile.d";
/// A helmfile may name itself with other values, so only depth tells an endless nest.
const MAX_NESTING: usize = 32;
const MAX_HELMFILES: usize = 100_000;

#[derive(Default)]
pub struct Plan {
    /// The releases, in the order in which helmfile prints them.
    pub releases: Vec<Release>,
    /// Whether the selectors matched any release, installed or not.
    pub has_match: bool,
    /// Why each helmfile that lacks the environment was passed over.
    pub skipped: Vec<Diagnostic>,
    pub warnings: Vec<Diagnostic>,
    /// The state values that helmfile's templates print another way than they were typed.
    pub suspects: Vec<Suspect>,
    /// What the `prepare` hooks with `showlogs` printed.
    pub logs: Vec<String>,
    /// The hooks to run once the releases are rendered.
    pub cleanup: Vec<Hook>,
}

impl Plan {
    /// What `render` makes of each release. They run in parallel, once their charts are loaded.
    pub fn render_all<T: Send>(
        &self,
        files: &Files,
        charts: &Charts,
        warnings: &mut Vec<Diagnostic>,
        render: impl Fn(&Release, &mut Vec<Diagnostic>) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let used = self.releases.iter().filter_map(|release| match &*release.content {
            Content::Chart(found) => Some((&found.path, (release, found))),
            _ => None,
        });
        let used: BTreeMap<_, _> = used.collect();
        used.par_iter().for_each(|(_, (release, found))| drop(release.chart(files, charts, found)));
        let one = |release: &Release| {
            let mut warnings = Vec::new();
            let rendered = render(release, &mut warnings).map_err(|error| {
                error.or_at(release.origin).note(format!("in release `{}`", release.helm.name))
            })?;
            Ok((rendered, warnings))
        };
        let (rendered, said): (_, Vec<_>) =
            in_order(self.releases.par_iter().map(one).collect())?.into_iter().unzip();
        warnings.extend(said.concat());
        Ok(rendered)
    }
}

pub fn plan(files: &Files, options: &Options) -> Result<Plan> {
    let session = Session::new(files, options, options.environment.clone());
    let plan = plan_in(&session);
    let is_default = *options.environment == DEFAULT_ENVIRONMENT;
    if is_default || !options.falls_back_to_default || session.is_declared.get() {
        return plan;
    }
    let default = At::new(DEFAULT_ENVIRONMENT.into(), options.environment.origin);
    plan_in(&Session::new(files, options, default))
}

fn plan_in(session: &Session) -> Result<Plan> {
    let (files, options) = (session.files, session.options);
    let path = match options.looks_for_default {
        true => At::new(default_path(files, &options.path)?, options.path.origin),
        false => options.path.clone(),
    };
    let selectors = Selector::parse_all(&options.selectors)?;
    let mut planner =
        Planner { session, selectors: &selectors, plan: Plan::default(), count: 0, failure: None };
    let visit = Inherited {
        selectors: &selectors,
        values: &options.state_values,
        caller_dir: None,
        depth: 0,
    };
    let outcome = planner.visit(&path, visit);
    planner.failure.map_or(outcome, Err)?;
    Ok(Plan {
        warnings: session.warnings.take(),
        suspects: session.suspects.take(),
        ..planner.plan
    })
}

/// The names in `dir` that helmfile looks for when it is given none.
pub fn default_names(files: &Files, dir: &Path) -> impl Iterator<Item = &'static str> {
    let names = FILE_NAMES.into_iter().chain([DIRECTORY_NAME]);
    // One that is refused counts, and reading it says why.
    names.filter(|name| match glob::is_dir(files, &dir.join(name), Origin::UNKNOWN) {
        Ok(is_dir) => is_dir == Some(*name == DIRECTORY_NAME),
        Err(_) => true,
    })
}

fn default_path(files: &Files, dir: &At<PathBuf>) -> Result<PathBuf> {
    let mut present = default_names(files, dir);
    let error = |problem: String| {
        Diagnostic::error(dir.origin, format!("`{}` has {problem}", files.display(dir)))
    };
    match (present.next(), present.next()) {
        (Some(name), None) => Ok(dir.join(name)),
        (Some(first), Some(second)) => Err(error(format!("both `{first}` and `{second}`"))
            .hint("remove one, or name the one to read")),
        (None, _) => {
            Err(error("no `helmfile.yaml`, `helmfile.yaml.gotmpl` or `helmfile.d`".into())
                .hint("add one, or name the helmfile itself"))
        }
    }
}

struct Planner<'a> {
    session: &'a Session<'a>,
    /// The selectors that the caller gave.
    selectors: &'a [Selector],
    plan: Plan,
    count: usize,
    /// The first release that failed in a project. The others go on to ask for their charts.
    failure: Option<Diagnostic>,
}

/// What a helmfile is given by the one that names it, or from outside.
#[derive(Clone, Copy)]
struct Inherited<'a> {
    selectors: &'a [Selector],
    values: &'a [Node],
    caller_dir: Option<&'a Path>,
    depth: usize,
}

impl Planner<'_> {
    /// A helmfile, or each one in a directory.
    fn visit(&mut self, path: &At<PathBuf>, visit: Inherited) -> Result<()> {
        let (session, files) = (self.session, self.session.files);
        let mut paths = vec![path.value.clone()];
        if files.find(Path::new("/"), &path.value, path.origin)?.is_dir {
            let patterns = ["*.y*ml", "*.y*ml.gotmpl"]
                .map(|pattern| glob::expand(files, path, pattern, path.origin));
            paths = patterns.into_iter().collect::<Result<Vec<_>>>()?.concat();
            paths.sort();
        }
        let has_siblings = paths.len() > 1;
        for file in &paths {
            self.check_limits(visit.depth, path.origin)?;
            let settings = session.options.settings.as_ref().filter(|_| visit.depth == 0);
            let dir = visit.caller_dir.unwrap_or(if has_siblings {
                files.working_dir()
            } else {
                parent(file)
            });
            let is_given = settings.is_some() || !visit.values.is_empty();
            let given = is_given
                .then(|| Environment::given(session, dir, visit.values, settings))
                .transpose()?;
            let are_vars = session.options.helm.pure && visit.depth == 0;
            let loaded = match session.options.dialect {
                Dialect::Helmfile => {
                    state::load(session, file, path.origin, given.as_ref(), are_vars)?
                }
                Dialect::Subset => Loaded::State(Box::new(subset::load(
                    session,
                    file,
                    path.origin,
                    given.as_ref(),
                )?)),
            };
            match loaded {
                Loaded::Skipped(why) => self.plan.skipped.push(why),
                Loaded::State(state) => {
                    state
                        .spec
                        .helmfiles
                        .iter()
                        .try_for_each(|entry| self.nested(&state, entry, visit))?;
                    self.releases(&state, visit.selectors, has_siblings)?;
                }
            }
        }
        Ok(())
    }

    fn check_limits(&mut self, depth: usize, origin: Origin) -> Result<()> {
        self.count += 1;
        let problem = match (depth, self.count) {
            (..=MAX_NESTING, ..=MAX_HELMFILES) => return Ok(()),
            (..=MAX_NESTING, _) => format!("there are more than {MAX_HELMFILES} helmfiles"),
            _ => format!("helmfiles are nested more than {MAX_NESTING} deep"),
        };
        Err(Diagnostic::error(origin, problem)
            .hint("check that no helmfile lists itself, or its own directory"))
    }

    fn nested(&mut self, state: &State, entry: &Node, outer: Inherited) -> Result<()> {
        let spec: NestedSpec = match entry.as_scalar() {
            Some(_) => NestedSpec { path: yaml::decode(entry)?, ..NestedSpec::default() },
            None => yaml::decode(entry)?,
        };
        let own = Selector::parse_all(spec.selectors.as_deref().unwrap_or_default())?;
        let error = |message: &str| Diagnostic::error(entry.origin, message);
        if spec.path.is_empty() {
            return Err(
                error("this entry has no `path`").hint("name a helmfile, or a directory of them")
            );
        }
        if spec.selectors_inherited.0 && !own.is_empty() {
            return Err(error("this entry has both `selectors` and `selectorsInherited`")
                .hint("remove one"));
        }
        let if_missing = match state.spec.missing_file_handler.unwrap_or_default() {
            IfMissing::Error => IfMissing::Error,
            _ => IfMissing::Warn,
        };
        let dir = parent(&state.path);
        let paths = self.session.find(dir, &spec.path, if_missing)?;
        if Selector::exclude(self.selectors, &own) {
            return Ok(());
        }
        let inherits = spec.selectors.is_none() || spec.selectors_inherited.0;
        let selectors = if inherits { outer.selectors } else { &own };
        let visit = Inherited {
            selectors,
            values: &spec.values,
            caller_dir: Some(dir),
            depth: outer.depth + 1,
        };
        paths.into_iter().try_for_each(|path| self.visit(&At::new(path, spec.path.origin), visit))
    }

    fn releases(
        &mut self,
        state: &State,
        selectors: &[Selector],
        has_siblings: bool,
    ) -> Result<()> {
        let values = state.environment.merged();
        let scope = Scope::new(self.session, state, &values)?;
        let all = state
            .spec
            .releases
            .iter()
            .map(|node| scope.declare(node))
            .collect::<Result<Vec<_>>>()?;
        let chosen = select::choose(&all, selectors, &values, self.session.options.includes_needs)?;
        self.plan.has_match |= !chosen.is_empty();
        self.run(hooks::for_event(&scope, None, "prepare")?)?;
        let installed = || chosen.iter().filter(|release| release.is_installed());
        for release in installed() {
            self.run(hooks::for_event(&scope, Some(&release.spec), "prepare")?)?;
        }
        for release in installed() {
            let blame = |error: Diagnostic| {
                error.or_at(release.origin).note(format!("in release `{}`", release.id()))
            };
            match scope.prepare(release, has_siblings).map_err(blame) {
                Ok(prepared) => self.plan.releases.push(prepared),
                Err(error) if self.session.options.helm.pure => {
                    self.failure.get_or_insert(error);
                }
                Err(error) => return Err(error),
            }
            self.plan.cleanup.extend(hooks::for_event(&scope, Some(&release.spec), "cleanup")?);
        }
        self.plan.cleanup.extend(hooks::for_event(&scope, None, "cleanup")?);
        Ok(())
    }

    fn run(&mut self, hooks: Vec<hooks::Hook>) -> Result<()> {
        hooks.iter().try_for_each(|hook| hook.run().map(|log| self.plan.logs.extend(log)))
    }
}
