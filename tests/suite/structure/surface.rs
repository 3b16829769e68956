//! The library's public surface is promised, so `golden/api/surface.txt` lists all of it. A line
//! there may be added, and none changed or removed. rustc's `unnameable_types` lint sees to it that
//! no other type is reachable.

use std::collections::BTreeSet;

use syn::spanned::Spanned;
use syn::{Attribute, ImplItem, Item, TraitItem, Type, UseTree, Visibility};

use super::sources;
use crate::harness::{Case, Goldens};

/// As it is written, on one line.
fn text(node: &impl Spanned) -> String {
    let source = node.span().source_text().unwrap();
    let lines = source.lines().map(str::trim).filter(|line| !line.starts_with("//"));
    lines.collect::<Vec<_>>().join(" ").replace("( ", "(").replace(", )", ")")
}

/// Those that users can tell are there.
fn attributes(all: &[Attribute]) -> String {
    let is_promise = |it: &&Attribute| {
        ["derive", "non_exhaustive", "cfg"].iter().any(|name| it.path().is_ident(name))
    };
    all.iter().filter(is_promise).map(|attribute| text(attribute) + " ").collect()
}

fn is_public(visibility: &Visibility) -> bool {
    matches!(visibility, Visibility::Public(_))
}

fn items(path: &str) -> Vec<Item> {
    sources(path).iter().flat_map(|(_, text)| syn::parse_file(text).unwrap().items).collect()
}

fn names(tree: &UseTree) -> Vec<String> {
    match tree {
        UseTree::Path(path) => names(&path.tree),
        UseTree::Group(group) => group.items.iter().flat_map(names).collect(),
        UseTree::Name(name) => vec![name.ident.to_string()],
        UseTree::Rename(rename) => vec![rename.rename.to_string()],
        UseTree::Glob(_) => panic!("name each export"),
    }
}

/// The name and attributes of each thing that a module's own file makes public.
fn exports(path: &str) -> Vec<(String, String)> {
    let export = |item: Item| {
        let (visibility, marks, names) = match &item {
            Item::Use(it) => (&it.vis, &it.attrs, names(&it.tree)),
            Item::Mod(it) => (&it.vis, &it.attrs, vec![it.ident.to_string()]),
            Item::Fn(it) => (&it.vis, &it.attrs, vec![it.sig.ident.to_string()]),
            Item::Const(it) => (&it.vis, &it.attrs, vec![it.ident.to_string()]),
            Item::Struct(it) => (&it.vis, &it.attrs, vec![it.ident.to_string()]),
            other => panic!("teach this test to list {}", text(other)),
        };
        let is_hidden = marks.iter().any(|mark| text(mark) == "#[doc(hidden)]");
        let promised = names.into_iter().filter(|_| is_public(visibility) && !is_hidden);
        promised.map(|name| (name, attributes(marks))).collect::<Vec<_>>()
    };
    items(path).into_iter().flat_map(export).collect()
}

fn name_of(kind: &Type) -> Option<String> {
    match kind {
        Type::Reference(reference) => name_of(&reference.elem),
        Type::Path(path) => Some(path.path.segments.last()?.ident.to_string()),
        _ => None,
    }
}

/// The type that the item declares or extends, and a line for each promise that it makes.
fn promises(item: &Item) -> Option<(String, Vec<String>)> {
    let (name, head, members): (_, _, Vec<_>) = match item {
        Item::Struct(it) if is_public(&it.vis) => {
            let fields = it.fields.iter().filter(|field| is_public(&field.vis));
            (it.ident.to_string(), attributes(&it.attrs) + "struct", fields.map(text).collect())
        }
        Item::Enum(it) if is_public(&it.vis) => {
            let variants = it.variants.iter().map(text).collect();
            (it.ident.to_string(), attributes(&it.attrs) + "enum", variants)
        }
        Item::Type(it) if is_public(&it.vis) => (it.ident.to_string(), text(it), Vec::new()),
        Item::Trait(it) if is_public(&it.vis) => {
            let member = |item: &TraitItem| match item {
                TraitItem::Fn(method) if method.default.is_some() => text(&method.sig) + " { .. }",
                other => text(other),
            };
            let head = format!("trait: {}", text(&it.supertraits));
            (it.ident.to_string(), head, it.items.iter().map(member).collect())
        }
        Item::Impl(it) => {
            let member = |item: &ImplItem| match item {
                ImplItem::Fn(method) if is_public(&method.vis) => Some(text(&method.sig)),
                ImplItem::Const(constant) if is_public(&constant.vis) => Some(text(constant)),
                ImplItem::Type(associated) => Some(text(associated)),
                _ => None,
            };
            let name = it.trait_.as_ref().map(|(_, path, _)| text(path));
            let head = name.map(|name| format!("impl {name} for {}", text(&it.self_ty)));
            let members = head.into_iter().chain(it.items.iter().filter_map(member));
            return Some((name_of(&it.self_ty)?, members.collect()));
        }
        _ => return None,
    };
    Some((name, [head].into_iter().chain(members).collect()))
}

#[test]
fn the_public_surface_is_the_listed_one() {
    let (mut lines, mut public) = (BTreeSet::new(), BTreeSet::new());
    for (module, path) in [("drench", "lib.rs"), ("drench::cluster", "apply/cluster/mod.rs")] {
        for (name, attributes) in exports(path) {
            lines.insert(format!("{name}: {attributes}in {module}\n"));
            public.insert(name);
        }
    }
    let all = [items("library"), items("apply/cluster")].concat();
    for (name, promises) in all.iter().filter_map(promises).filter(|it| public.contains(&it.0)) {
        lines.extend(promises.iter().map(|promise| format!("{name}: {promise}\n")));
    }
    let case = Case { name: "surface".into(), path: Default::default() };
    Goldens::made_by_drench("api").check(&[case], |_| Ok(lines.iter().cloned().collect()));
}
