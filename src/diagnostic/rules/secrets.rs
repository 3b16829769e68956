//! Findings about secrets, and about what `export` writes.

rules! {
    SOPS_MAC = "sops-mac", Warning,
        "A change to a SOPS object breaks its MAC.";
    EMPTY_GENESIS_SECRET = "empty-genesis-secret", Warning,
        "A GenesisSecret has no values.";
    IDLE_GENESIS_FIELD = "idle-genesis-field", Warning,
        "A field of a GenesisSecret has no effect.";
    SENSITIVE_VAR = "sensitive-var", Warning,
        "A var takes a sensitive value from outside the project.";
    EXPORT_LOSS = "export-loss", Notice,
        "The controller cannot do something that the tree asks for.";
    EXPORT_RIVALS = "export-rivals", Notice,
        "Two exported environments would deliver one object to one cluster.";
}
