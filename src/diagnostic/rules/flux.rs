//! Findings about Flux's objects.

rules! {
    DROPPED_FLUX_SETTING = "dropped-flux-setting", Warning,
        "The tree does not carry a setting of a Flux object.";
    UNSET_SUBSTITUTION = "unset-substitution", Warning,
        "Flux substitutes the empty string for a variable that is not set.";
    KEPT_DEPENDENCY = "kept-dependency", Warning,
        "An object that is left to Flux depends on one that drench expands.";
}
