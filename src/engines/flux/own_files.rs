//! drench leaves its own files out of a generated kustomization, and Flux itself would not.

use std::path::Path;

use super::cluster::Cluster;
use super::ignore;
use super::kustomization::has_kustomization;
use super::view::View;
use crate::diagnostic::{Diagnostic, Result, Rule};
use crate::engines::kustomize::Amended;
use crate::inputs::paths;

/// A warning with the lines for `.sourceignore`, if Flux would find such files below `root`.
pub fn exposed(cluster: &Cluster, view: &View, root: &Amended) -> Result<Option<Diagnostic>> {
    let Some(packed) = view.packed.as_ref().filter(|_| root.generated.is_some()) else {
        return Ok(None);
    };
    let (mut lines, mut is_urgent) = (Vec::new(), false);
    for path in cluster.hidden.iter().filter(|path| path.starts_with(&root.dir)) {
        let way = paths::relative(path, &view.root);
        let is_dir = [&cluster.tree, &cluster.vendor].contains(&path);
        let is_there = *path == cluster.tree
            || view.files.find_if_there(&view.root, &way, root.origin)?.is_some();
        if (is_there || is_dir) && !packed.is_ignored(&way, is_dir)? && reaches(view, root, path)? {
            lines.push(pattern(&way));
            is_urgent |= is_there;
        }
    }
    if !is_urgent {
        return Ok(None);
    }
    lines.sort();
    lines.dedup();
    if packed.uses_defaults()? {
        lines.push("# Flux's own exclusions, which any rule turns off.".into());
        lines.extend(ignore::BY_DEFAULT.split(' ').map(str::to_owned));
    }
    let message = "Flux takes every YAML file below this path for objects, and so drench's own too";
    let file = view.files.display(&view.root.join(ignore::FILE_NAME));
    let warning = Diagnostic::warning(Rule::FLUX_READS_OWN_FILES, root.origin, message)
        .hint(format!("before you commit them, add these lines to `{file}`"));
    Ok(Some(warning.paste(lines.join("\n") + "\n")))
}

/// Flux does not enter a directory that has a kustomization.
fn reaches(view: &View, root: &Amended, path: &Path) -> Result<bool> {
    for dir in path.ancestors().skip(1).take_while(|dir| *dir != root.dir) {
        if has_kustomization(view, dir, root.origin)? {
            return Ok(false);
        }
    }
    Ok(true)
}

fn pattern(way: &Path) -> String {
    let escape = |c: char| match c {
        '\\' | '*' | '?' | '[' => format!("\\{c}"),
        _ if c.is_control() => "?".to_owned(),
        _ => c.to_string(),
    };
    let way = paths::slashed(way.to_owned());
    format!("/{}", way.to_string_lossy().chars().map(escape).collect::<String>())
}
