//! Holds objects to `spec.policies`.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::findings::{Finding, Problem};
use crate::config::file::PolicySpec;
use crate::diagnostic::{Diagnostic, Result, Rule, Sources};
use crate::kube::cel::{self, Names, Outcome, Program};
use crate::kube::manifest::Resource;
use crate::render::Demands;

pub struct Policies<'a>(Vec<Policy<'a>>);

struct Policy<'a> {
    spec: &'a PolicySpec,
    program: Result<Program>,
    has_matched: AtomicBool,
    /// It ran out of steps on one object, so it is not tried on the thousands that may follow.
    is_abandoned: AtomicBool,
}

impl<'a> Policies<'a> {
    pub fn compile(specs: &'a [PolicySpec], sources: &Sources) -> Self {
        let policy = |spec: &'a PolicySpec| Policy {
            spec,
            program: Program::compile(&spec.rule, Names::Policy, sources),
            has_matched: AtomicBool::new(false),
            is_abandoned: AtomicBool::new(false),
        };
        Self(specs.iter().map(policy).collect())
    }

    pub fn apply(
        &self,
        object: &Resource,
        environment: &str,
        demands: &Demands,
        problems: &mut Vec<Problem>,
    ) {
        for (policy, demand) in self.0.iter().zip(&demands.policies) {
            let (Ok(program), Some((filter, message))) = (&policy.program, demand) else {
                continue;
            };
            if policy.is_abandoned.load(Relaxed) || !filter.matches(object) {
                continue;
            }
            policy.has_matched.store(true, Relaxed);
            let PolicySpec { name, rule, .. } = policy.spec;
            let problem = match program.run(object, environment, &demands.vars) {
                Outcome::True => continue,
                Outcome::False(last_read) => {
                    // On one line: a CI runner takes a line that starts with `::` for a command.
                    let words =
                        message.as_deref().unwrap_or("the rule gives false").split_whitespace();
                    let message = words.collect::<Vec<_>>().join(" ");
                    Diagnostic::error(last_read, format!("policy `{}`: {message}", name.value))
                        .related(name.origin, "the policy")
                }
                Outcome::Failed { problem, hint } => {
                    let message = format!("policy `{}` cannot be decided: {problem}", name.value);
                    Diagnostic::error(rule.origin, message).hint(hint)
                }
                Outcome::OutOfSteps => {
                    policy.is_abandoned.store(true, Relaxed);
                    continue;
                }
            };
            problems.push((Some(name.value.clone()), problem));
        }
    }

    /// What a policy found before it was abandoned depends on timing, so it does not stand.
    pub fn is_reliable(&self, (name, _): &Problem) -> bool {
        let is_named = |policy: &&Policy| name.as_ref() == Some(&policy.spec.name.value);
        !self.0.iter().filter(is_named).any(|policy| policy.is_abandoned.load(Relaxed))
    }

    pub fn have_all_matched(&self) -> bool {
        self.0.iter().all(|policy| policy.has_matched.load(Relaxed))
    }

    /// What is wrong with the policies themselves. `is_whole` says that they met every object.
    pub fn findings(&self, is_whole: bool) -> impl Iterator<Item = Finding> {
        self.0.iter().filter_map(move |policy| {
            let PolicySpec { name, rule, .. } = policy.spec;
            let problem = match &policy.program {
                Err(error) => error.clone().note(format!("in the policy `{}`", name.value)),
                Ok(_) if policy.is_abandoned.load(Relaxed) => {
                    let (name, most) = (&name.value, cel::MAX_STEPS);
                    let message =
                        format!("policy `{name}` takes more than {most} steps for one object");
                    Diagnostic::error(rule.origin, message)
                        .hint("nest fewer loops, or narrow `match`")
                }
                Ok(_) if is_whole && !policy.has_matched.load(Relaxed) => Diagnostic::warning(
                    Rule::UNMATCHED_POLICY,
                    name.origin,
                    format!("policy `{}` matches no object", name.value),
                )
                .hint("correct its `match`, or remove it"),
                Ok(_) => return None,
            };
            Some(Finding::new((Some(name.value.clone()), problem)))
        })
    }
}
