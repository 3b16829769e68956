//! What drench makes of the files that it is given: where they may be, how large, and in what form.

mod charts;
mod confinement;
mod forms;
mod limits;
mod losses;
mod values;

const PROJECT: &str =
    "-- drench.yaml --\napiVersion: drench/v1\nkind: Project\nmetadata: {name: shop}\nspec:\n";
const MAP: &str = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: menu}\ndata:\n  tea: ";
const CHART: &str = "apiVersion: v2\nname: chart\nversion: 1.0.0\n";
