//! Findings about remote inputs, `promote`, and the base of a `diff`.

rules! {
    PROMOTED_EXPRESSION = "promoted-expression", Notice,
        "`promote` puts a fixed value in the place of an expression.";
    EMPTY_BASE = "empty-base", Notice,
        "The base of a `diff` holds no tree.";
    NO_DIGEST = "no-digest", Notice,
        "A tree with placeholders has no digest.";
}
