//! Findings about what `drench-apply` will do with a tree.

rules! {
    HEALTH_EXPRESSION = "health-expression", Warning,
        "`drench-apply` cannot compile an expression of a health check.";
}
