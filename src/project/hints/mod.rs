//! `drench.hint.yaml`: what vars must be.
