//! Findings about secrets, and about what `export` writes.

rules! {
    PLAINTEXT_SECRET = "plaintext-secret", Error,
        "A Secret has a value that is not encrypted, and `allowPlaintext` does not name it.";
    SEEDED_SECRET = "seeded-secret", Error,
        "A chart's random value or key, which anyone can work out, reaches a Secret's data.";
    SEEDED_CREDENTIAL = "seeded-credential", Refusal,
        "Such a value serves as a credential or a certificate in another kind of object.";
    ENCRYPTED_FILE = "encrypted-file", Refusal,
        "An object holds a file or a text with SOPS ciphertext, which nothing will decrypt.";
    OVER_ENCRYPTED = "over-encrypted", Error,
        "SOPS has encrypted an object's kind or name, or a whole list.";
    INVALID_GENESIS_SECRET = "invalid-genesis-secret", Error,
        "A GenesisSecret is wrong, or an overlay gives its Secret data.";
    TERRAFORM_STATE = "terraform-state", Error,
        "A Terraform state cannot be read, or lacks an address.";
    UNSET_VARIABLE = "unset-variable", Error,
        "The environment variable that a var reads is not set, or is not text.";
    UNRESOLVED_SECRET = "unresolved-secret", Error,
        "A var comes from 1Password, and the command would write or show it.";
    SOPS_MAC = "sops-mac", Warning,
        "A change to a SOPS object breaks its MAC.";
    EMPTY_GENESIS_SECRET = "empty-genesis-secret", Warning,
        "A GenesisSecret has no values.";
    IDLE_GENESIS_FIELD = "idle-genesis-field", Warning,
        "A field of a GenesisSecret has no effect.";
    SENSITIVE_VAR = "sensitive-var", Refusal,
        "A sensitive Terraform value, or a credential from the environment, would be rendered.";
    EXPORT_LOSS = "export-loss", Notice,
        "The controller cannot do something that the tree asks for.";
    EXPORT_RIVALS = "export-rivals", Notice,
        "Two exported environments would deliver one object to one cluster.";
}
