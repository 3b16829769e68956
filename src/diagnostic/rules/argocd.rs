//! Findings about Argo CD's Applications.

rules! {
    ARGOCD_ERROR = "argocd-error", Error,
        "Argo CD would fail on an Application or its sources.";
    UNPLACED_APPLICATION = "unplaced-application", Refusal,
        "No environment stands for an Application's destination, so it is not followed.";
    UNKNOWN_PLUGIN = "unknown-plugin", Refusal,
        "Nothing says what an Application's plugin amounts to, so it is not followed.";
    APPLICATION_CYCLE = "application-cycle", Refusal,
        "An Application emits one of its own ancestors.";
    APP_PROJECT = "app-project", Refusal,
        "An AppProject does not permit an Application's source, destination or objects.";
    UNKNOWN_APP_PROJECT = "unknown-app-project", Warning,
        "An Application names an AppProject that is not among the repository's.";
    REPEATED_RESOURCE = "repeated-resource", Warning,
        "An Application has an object twice, and Argo CD takes the last.";
    EXCLUDED_RESOURCE = "excluded-resource", Warning,
        "An Application has an object of a kind that Argo CD does not manage.";
    DROPPED_ARGOCD_SETTING = "dropped-argocd-setting", Warning,
        "The tree does not carry a setting of an Application.";
    NULL_IN_VALUES_OBJECT = "null-in-values-object", Warning,
        "Whether a `null` in `valuesObject` reaches the chart depends on how the Application is applied.";
    ARGOCD_READS_OWN_FILES = "argocd-reads-own-files", Warning,
        "An Application would take drench's own files for objects to apply.";
}
