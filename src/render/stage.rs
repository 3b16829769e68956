//! Works out each environment's vars, checks them, and finds which manifests it has.

use std::borrow::Cow;
use std::sync::Arc;

use rayon::prelude::*;

use super::environments::Environment;
use super::findings::Findings;
use super::hints::{self, Hints};
use super::manifests::Manifest;
use super::{Project, Selection, vars};
use crate::diagnostic::{Diagnostic, Result, Rule};
use crate::engines::template::{Scope, is_template};
use crate::yaml::Node;

/// An environment with its vars worked out.
pub(super) struct Stage<'a> {
    pub environment: &'a Environment,
    pub scope: Scope,
    /// For each manifest, its scope; `None` where `when` leaves it out.
    pub manifests: Vec<Result<Option<Scope>>>,
}

/// What is wrong in one environment, each with the position of its manifest, if it has one.
type Problems = Vec<(Diagnostic, Option<usize>)>;

impl Project<'_> {
    /// The selected environments that can be rendered. A manifest whose vars are wrong has an error.
    pub(super) fn stages(
        &self,
        selection: &Selection,
        findings: &mut Findings,
    ) -> Result<Vec<Stage<'_>>> {
        let sound =
            self.examine(selection, findings)?.into_iter().filter_map(|(mut stage, problems)| {
                for (error, manifest) in
                    problems.into_iter().filter(|(problem, _)| problem.is_error())
                {
                    stage.manifests[manifest?] = Err(error);
                }
                Some(stage)
            });
        Ok(sound.collect())
    }

    /// Like `stages`, but with the vars that break a hint, too.
    pub(super) fn examine(
        &self,
        selection: &Selection,
        findings: &mut Findings,
    ) -> Result<Vec<(Stage<'_>, Problems)>> {
        let selected = self.select_manifests(selection)?;
        let stage = |environment| {
            let mut problems = Problems::new();
            (environment, self.stage(environment, &mut problems), problems)
        };
        let results: Vec<_> =
            self.select_environments(selection)?.into_par_iter().map(stage).collect();
        let mut stages = Vec::new();
        for (environment, stage, problems) in results {
            for (problem, at) in problems.iter().filter(|(_, at)| at.is_none_or(|at| selected[at]))
            {
                let manifest = at.map(|at| &self.manifests[at].name.value);
                findings.add(problem.clone(), Some(&environment.name), manifest);
            }
            stages.extend(stage.map(|stage| (stage, problems)));
        }
        Ok(stages)
    }

    fn stage<'a>(
        &self,
        environment: &'a Environment,
        problems: &mut Problems,
    ) -> Option<Stage<'a>> {
        if let Some(variant) = self.variant(&environment.name) {
            let own = variant.diagnostics.iter().filter(|problem| !self.waives(problem));
            problems.extend(own.map(|problem| (problem.clone(), None)));
            if variant.diagnostics.iter().any(Diagnostic::is_error) {
                return None;
            }
        }
        let own = environment.vars().map_err(|error| problems.push((error, None))).ok()?;
        let (files, given) = (&self.hints.of_project, self.given(&own, None));
        let scope =
            Scope::watched(&environment.name, hints::with_defaults(files, &given), &self.reads);
        let Report { missing, wrong } = self.check(files, files, &given, scope.as_ref());
        let mut stage = scope.ok().map(|scope| Stage { environment, scope, manifests: Vec::new() });

        let mut of_manifests = Problems::new();
        // A manifest can supply a required var itself, unless it has no vars of its own.
        let mut is_missed = stage.is_none();
        if let Some(stage) = &mut stage {
            for (at, manifest) in self.manifests.iter().enumerate() {
                let mut found = Vec::new();
                let scope = self.manifest_scope(at, &own, (&given, &stage.scope), &mut found);
                is_missed |= !manifest.has_vars() && !matches!(scope, Ok(None));
                stage.manifests.push(scope);
                of_manifests.extend(found.into_iter().map(|problem| (problem, Some(at))));
            }
        }
        let general: Vec<_> = missing.into_iter().filter(|_| is_missed).chain(wrong).collect();
        of_manifests.retain(|(problem, _)| !general.contains(problem));
        problems.extend(general.into_iter().map(|problem| (problem, None)).chain(of_manifests));
        stage
    }

    /// `outer` is what is given outside any manifest, and the scope that comes of it.
    fn manifest_scope(
        &self,
        at: usize,
        own: &Node,
        (outer_given, outer): (&Node, &Scope),
        problems: &mut Vec<Diagnostic>,
    ) -> Result<Option<Scope>> {
        let (manifest, shared) = (&self.manifests[at], self.hints.of_project.len());
        if manifest.tazuna.as_ref().is_some_and(|extras| extras.environment != outer.env) {
            return Ok(None);
        }
        let given =
            if manifest.has_vars() { self.given(own, Some(manifest)) } else { outer_given.clone() };
        let differs = |files: &[Arc<Hints>]| {
            manifest.has_vars() || files[shared..].iter().any(|hints| hints.has_defaults())
        };
        let scope_with = |files: &[Arc<Hints>]| match differs(files) {
            true => Scope::watched(&outer.env, hints::with_defaults(files, &given), &self.reads),
            false => Ok(outer.clone()),
        };

        let mut files = Cow::from(&self.hints.of_manifests[at]);
        let mut scope = scope_with(&files);
        let level = manifest.own();
        if let Some(path) = level.spec.path.as_ref().filter(|path| is_template(path)) {
            // A var may be waiting for a default of the very file that is being looked for.
            let early = scope.clone().unwrap_or_else(|_| {
                let mut unexpanded = outer.clone();
                unexpanded.vars = hints::with_defaults(&files, &given);
                unexpanded
            });
            if let Ok(path) = early.expand_text(path) {
                let known = files.len();
                if let Err(errors) = self.hints.add(self.files, &level.dir, &path, files.to_mut()) {
                    problems.extend_from_slice(&errors);
                    return Err(errors[0].clone());
                }
                if files.len() > known {
                    scope = scope_with(&files);
                }
            }
        }

        let is_enabled = scope.as_ref().map_or(Ok(true), |scope| manifest.is_enabled(scope));
        if is_enabled == Ok(false) {
            return Ok(None);
        }
        let unchecked = if differs(&files) { &files[..] } else { &files[shared..] };
        let Report { missing, wrong } = self.check(unchecked, &files, &given, scope.as_ref());
        problems.extend(missing.into_iter().chain(wrong).chain(is_enabled.clone().err()));
        is_enabled.and(scope).map(Some)
    }

    /// The vars that the user has set, for `manifest` or outside any. `own` are the environment's.
    pub(super) fn given(&self, own: &Node, manifest: Option<&Manifest>) -> Node {
        let levels = manifest.iter().flat_map(|manifest| &manifest.levels).map(|level| &level.vars);
        levels
            .chain([own, &self.overrides])
            .fold(self.vars.clone(), |lower, higher| vars::merge(&lower, higher))
    }

    /// Checks against `rules`, which are some of the `files` that supplied defaults.
    fn check(
        &self,
        rules: &[Arc<Hints>],
        files: &[Arc<Hints>],
        given: &Node,
        scope: Result<&Scope, &Diagnostic>,
    ) -> Report {
        let sources = &self.files.sources;
        let vars = scope.map_or_else(|_| hints::with_defaults(files, given), |s| s.vars.clone());
        let missing = rules.iter().flat_map(|hints| hints.missing(given, sources));
        let wrong = rules.iter().flat_map(|hints| {
            hints.warnings.iter().cloned().chain(hints.violations(&vars, files, sources))
        });
        let of_hint = |problem: Diagnostic| problem.or_rule(Rule::HINT_VIOLATION);
        let unexpanded = scope.err().map(|error| error.clone().or_rule(Rule::TEMPLATE_ERROR));
        Report {
            missing: missing.map(of_hint).collect(),
            wrong: wrong.map(of_hint).chain(unexpanded).collect(),
        }
    }
}

struct Report {
    missing: Vec<Diagnostic>,
    wrong: Vec<Diagnostic>,
}

impl Manifest {
    pub(super) fn has_vars(&self) -> bool {
        self.levels.iter().any(|level| !level.vars.is_void())
    }

    pub(super) fn is_enabled(&self, scope: &Scope) -> Result<bool> {
        for condition in self.levels.iter().filter_map(|level| level.spec.when.as_ref()) {
            if !scope.test(condition)? {
                return Ok(false);
            }
        }
        Ok(true)
    }
}
