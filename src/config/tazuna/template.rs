//! The project file and its includes are Go templates, with `.Environment` and `tfstate`.

use std::cell::RefCell;
use std::sync::Arc;

use crate::config::outside::Outside;
use crate::diagnostic::{Diagnostic, Result, Source};
use crate::engines::genesis::stores::Stores;
use crate::engines::gotemplate::{
    self, Context, Dict, Function, Host, Namespace, Param, Template, Value,
};
use crate::inputs::Files;
use crate::store::secrets::tfstate;
use crate::yaml::At;

/// What `tfstate` gives in the pass that looks for `spec.tfstates`.
pub const STUB: &str = "tfstate-is-not-read-yet";

pub struct Templates<'a> {
    pub files: &'a Files,
    pub outside: &'a Outside,
    /// The environment's name, which is empty where Tazuna has no `-e`.
    pub environment: &'a str,
    /// The stores are not known yet in the first pass.
    pub stores: Option<&'a Stores>,
}

struct Run<'a> {
    templates: &'a Templates<'a>,
    warnings: RefCell<&'a mut Vec<Diagnostic>>,
}

fn lookup(name: &str) -> Option<Function> {
    matches!(name, "tfstate" | "tfstateJSON")
        .then(|| Function::hosted(&[Param::Str, Param::Str], None))
}

impl Templates<'_> {
    pub fn render(
        &self,
        source: &Arc<Source>,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<Arc<Source>> {
        if !source.text.contains("{{") {
            return Ok(source.clone());
        }
        let explain = |error: Diagnostic| {
            error.note(
                "as in the newer Tazuna, this file is a Go template, comments included, with \
                 `.Environment`, `tfstate` and `tfstateJSON`; `{{ \"{{\" }}` prints two braces",
            )
        };
        let template = Template::parse(source.clone(), lookup).map_err(explain)?;
        let mut namespace = Namespace::default();
        namespace.add("", &template);
        let host = Run { templates: self, warnings: RefCell::new(warnings) };
        let options = gotemplate::Options {
            functions: lookup,
            missing_key: gotemplate::MissingKey::Fails,
            pure: None,
        };
        let dot: Dict = [("Environment", Value::from(self.environment))].into_iter().collect();
        let output = Context::new(&namespace, &host, options).render("", &dot.into());
        output.map_err(explain)?.into_source(&self.files.sources, source.origin(0))
    }
}

impl Host for Run<'_> {
    fn call(
        &self,
        context: &mut Context<'_>,
        name: &str,
        args: &[Value],
    ) -> gotemplate::Result<Value> {
        let Templates { files, outside, stores, .. } = self.templates;
        let Some(stores) = stores else { return Ok(STUB.into()) };
        let [source, address] = [&args[0], &args[1]]
            .map(|arg| At::new(String::from_utf8_lossy(arg.bytes()).into(), context.origin()));
        let state =
            outside.state((files, stores), &source, &address, &mut self.warnings.borrow_mut())?;
        Ok(match name {
            "tfstate" => state.text(&address)?.into(),
            _ => tfstate::to_json(state.value(&address)?).into(),
        })
    }
}
