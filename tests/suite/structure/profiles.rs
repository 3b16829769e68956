//! Cargo's profiles.

use toml::Table;

use crate::harness::repository;

fn read(file: &str) -> Table {
    std::fs::read_to_string(repository(file)).unwrap().parse().unwrap()
}

#[test]
fn dist_optimises_every_package_that_release_builds_quickly() {
    let profiles = &read("Cargo.toml")["profile"];
    let level = |profile: &str, name: &str| {
        profiles[profile]["package"].get(name)?.get("opt-level")?.as_integer()
    };
    let names = profiles["release"]["package"].as_table().unwrap().keys();
    let lowered: Vec<_> = names.filter(|name| level("release", name).is_some()).collect();
    assert!(!lowered.is_empty());
    for name in lowered {
        assert_eq!(level("dist", name), Some(3), "{name}");
    }
}
