//! Finds the roots of an Argo CD repository: the Applications and sets that nothing else applies.

mod candidates;
mod layout;
mod roots;

use super::app::App;
use super::kustomizations::Leaf;
use super::scan::Scan;

/// Gives the manifests, and whether Applications deploy this repository. Marks what they render.
pub fn find(scan: &mut Scan, leaves: &[Leaf]) -> (Vec<App>, bool) {
    let candidates = candidates::all(scan, leaves);
    if candidates.is_empty() {
        return (Vec::new(), false);
    }
    let (roots, settings) = roots::choose(scan, candidates);
    let deploys_itself = !settings.urls.is_empty();
    (layout::apps(scan, roots, &settings), deploys_itself)
}
