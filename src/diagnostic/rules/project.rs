//! Findings about the project file, kustomize, templates and the tree.

rules! {
    INVALID_SOURCE = "invalid-source", Error,
        "A source cannot be rendered, for a reason that has no narrower rule.";
    API = "api", Error,
        "The cluster does not serve an object's API.";
    SCHEMA = "schema", Warning,
        "An object's schema refuses it. That is an error, unless the cluster is newer than the schemas.";
    UNREAD_VAR = "unread-var", Warning,
        "Nothing reads a var.";
    UNMATCHED_RULE = "unmatched-rule", Warning,
        "A patch or image rule matches nothing.";
    IDLE_RULE = "idle-rule", Warning,
        "A patch or image rule changes nothing.";
    UNMATCHED_POLICY = "unmatched-policy", Warning,
        "A policy matches no object.";
    UNKNOWN_FIELD = "unknown-field", Warning,
        "The tool that owns a file passes over a field that it does not know.";
    IGNORED_DOCUMENT = "ignored-document", Warning,
        "The tool that owns a file reads only its first document.";
    IGNORED_FILE = "ignored-file", Warning,
        "A `template` manifest leaves out a file that is not `*.j2`.";
    UNKNOWN_SCOPE = "unknown-scope", Warning,
        "No CRD says whether a kind is namespaced.";
    UNKNOWN_BEHAVIOR = "unknown-behavior", Warning,
        "kustomize takes a generator's unknown `behavior` for `create`.";
    CARRIAGE_RETURN = "carriage-return", Warning,
        "kustomize reads lines that end in a lone carriage return as one.";
    DROPPED_REPLACEMENT = "dropped-replacement", Warning,
        "kustomize drops a replacement's write into a string.";
    RETYPED_SUBSTITUTION = "retyped-substitution", Warning,
        "`postBuild` turns a string into another type.";
    CRLF_TREE = "crlf-tree", Notice,
        "A tree's line endings were converted to CRLF.";
    STRAY_IN_TREE = "stray-in-tree", Notice,
        "A tree holds a file or environment that the render does not give.";
    GIT_ATTRIBUTES = "git-attributes", Notice,
        "`init` cannot add the tree to `.gitattributes`.";
}
