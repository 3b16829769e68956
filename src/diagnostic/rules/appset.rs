//! Findings about Argo CD's ApplicationSets.

rules! {
    INVALID_APPLICATION_SET = "invalid-application-set", Error,
        "A generator or a template of a set fails.";
    UNFIT_APPLICATION_NAME = "unfit-application-name", Refusal,
        "A set gives an Application no name, or one that another has, so Argo CD leaves it out.";
    UNANSWERED_GENERATOR = "unanswered-generator", Refusal,
        "A generator asks a server, and `argocd.generators` does not give its answer.";
    UNKNOWN_CLUSTERS = "unknown-clusters", Warning,
        "A `clusters` generator runs, and no cluster's Secret is rendered or a stand-in.";
    UNSET_PARAMETER = "unset-parameter", Warning,
        "A set's template names a parameter that its generator does not give.";
    DROPPED_STRATEGY = "dropped-strategy", Warning,
        "The tree does not carry the order of a set's `RollingSync`.";
}
