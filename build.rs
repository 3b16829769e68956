//! Links `drench` at a fixed address on Linux, as Go links kustomize and Helm. Relocating its tables
//! at each start would take a tenth of a small chart's render. `drench-apply`, which holds a
//! cluster's credentials, stays position-independent.

use std::env;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let setting = |name: &str| env::var(format!("CARGO_CFG_TARGET_{name}")).unwrap_or_default();
    // A static program has other start-up code, which this flag does not suit.
    let is_dynamic = !setting("FEATURE").contains("crt-static");
    if setting("OS") == "linux" && setting("ENV") == "gnu" && is_dynamic {
        println!("cargo::rustc-link-arg-bin=drench=-no-pie");
    }
}
