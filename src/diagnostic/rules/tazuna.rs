//! Findings about `tazuna.yaml`, where drench does as Tazuna does.

rules! {
    TAZUNA_IGNORED_FIELD = "tazuna-ignored-field", Warning,
        "A field or a part of a file has no effect.";
    TAZUNA_ROOTED_PATH = "tazuna-rooted-path", Warning,
        "A path starts at the project's directory, despite its `/`.";
    TAZUNA_UNNAMED_MANIFEST = "tazuna-unnamed-manifest", Warning,
        "A manifest has no name.";
    TAZUNA_NO_MANIFESTS = "tazuna-no-manifests", Warning,
        "The project has no manifests.";
    TAZUNA_EMPTY_MANIFEST = "tazuna-empty-manifest", Warning,
        "A manifest has no objects.";
    TAZUNA_UNGUARDED_ENVIRONMENT = "tazuna-unguarded-environment", Warning,
        "An environment does not inherit `context_matches`.";
    TAZUNA_CONTEXT_PATTERN = "tazuna-context-pattern", Warning,
        "A pattern must match the whole name of a context.";
    TAZUNA_REPEATED_KEY = "tazuna-repeated-key", Warning,
        "A key is repeated, and the last one counts.";
    TAZUNA_RESPELLED_VALUE = "tazuna-respelled-value", Warning,
        "A bare value is typed, and so spelled another way.";
    TAZUNA_UNREAD_HINTS = "tazuna-unread-hints", Warning,
        "A hint file is not where Tazuna looks for it.";
    TAZUNA_HINT_TYPE = "tazuna-hint-type", Warning,
        "A var has another type than its hint says.";
    TAZUNA_DROPPED_HOOKS = "tazuna-dropped-hooks", Warning,
        "A release's hooks are left out.";
    TAZUNA_NO_KIND = "tazuna-no-kind", Warning,
        "A document with no `kind` is left out.";
    TAZUNA_RELEASE_NAMESPACE = "tazuna-release-namespace", Warning,
        "A release's objects do not go to its namespace.";
    TAZUNA_FULL_HELMFILE = "tazuna-full-helmfile", Warning,
        "A helmfile is read with features that Tazuna lacks.";
    TAZUNA_MISSING_VAR = "tazuna-missing-var", Warning,
        "A helmfile prints `<no value>` for a var that is missing.";
    TAZUNA_SECRET_URI = "tazuna-secret-uri", Warning,
        "A GenesisSecret's address has a form that only the older Tazuna takes.";
}
