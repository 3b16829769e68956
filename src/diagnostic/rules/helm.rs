//! Findings about values, vars, charts and helmfiles.

rules! {
    AMBIGUOUS_VAR = "ambiguous-var", Warning,
        "YAML readers disagree on the type of a bare var.";
    UNREAD_VALUE = "unread-value", Warning,
        "No template of a chart reads a value.";
    NUMBER_EXPONENT = "number-exponent", Warning,
        "A chart prints a large whole number with an exponent.";
    UNDECLARED_API = "undeclared-api", Warning,
        "A chart asks for an API that the environment is not known to have.";
    UNKNOWN_HOOK = "unknown-hook", Warning,
        "An object is left out, because Helm does not know its hook.";
    DROPPED_HOOK = "dropped-hook", Warning,
        "A chart's hooks for tests, deletes or rollbacks are left out.";
    FIXED_CLOCK = "fixed-clock", Warning,
        "A template reads the clock, which a project fixes.";
    FIXED_SEED = "fixed-seed", Warning,
        "A template asks for a random value, whose seed a project fixes.";
    IGNORED_SET_STRING = "ignored-set-string", Warning,
        "helmfile ignores `setString` in a release that it patches.";
    IGNORED_FETCH_SETTING = "ignored-fetch-setting", Warning,
        "`vendor` does not use a helmfile's setting for fetching a chart.";
    MISSING_VALUES_FILE = "missing-values-file", Warning,
        "A helmfile lets a values file be missing, and it is.";
    SKIPPED_HELMFILE = "skipped-helmfile", Warning,
        "helmfile passes over a file that lacks the environment.";
}
