//! Findings about remote inputs, `promote`, and the base of a `diff`.

rules! {
    UNVERIFIED_SOURCE = "unverified-source", Refusal,
        "Flux or helmfile would verify a source's signature, and drench has not.";
    UNCOMPARED_LOGINS = "uncompared-logins", Notice,
        "`vendor` cannot tell whether a URL serves the same with each of its credentials.";
    REFERRER_REFUSED = "referrer-refused", Notice,
        "A registry takes the artifact, and not the record of its commit or its Sigstore bundle.";
    PROMOTION_UNCHECKED = "promotion-unchecked", Notice,
        "`promote` cannot render an environment, to see that it stays as it is.";
    PROMOTED_EXPRESSION = "promoted-expression", Notice,
        "`promote` puts a fixed value in the place of an expression.";
    EMPTY_BASE = "empty-base", Notice,
        "The base of a `diff` holds no tree.";
    NO_DIGEST = "no-digest", Notice,
        "A tree with placeholders has no digest.";
}
