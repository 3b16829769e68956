//! Paths with slashes. The `os` functions are those of Unix, wherever drench runs.

use bstr::ByteSlice;

use crate::engines::gotemplate::Function;
use crate::engines::gotemplate::Param::Str;

pub fn lookup(name: &str) -> Option<Function> {
    Some(match name {
        "base" | "osBase" => Function::new(&[Str], |_, args| {
            let path = args[0].bytes();
            let last = path.rsplit_str("/").find(|name| !name.is_empty());
            Ok(last.unwrap_or(if path.is_empty() { b"." } else { b"/" }).into())
        }),
        "dir" | "osDir" => Function::new(&[Str], |_, args| {
            let path = args[0].bytes();
            Ok(clean(&path[..path.rfind_byte(b'/').map_or(0, |at| at + 1)]).into())
        }),
        "clean" | "osClean" => Function::new(&[Str], |_, args| Ok(clean(args[0].bytes()).into())),
        "ext" | "osExt" => Function::new(&[Str], |_, args| {
            let path = args[0].bytes();
            let dot = path.rfind_byteset(b"./").filter(|at| path[*at] == b'.');
            Ok(path[dot.unwrap_or(path.len())..].into())
        }),
        "isAbs" | "osIsAbs" => {
            Function::new(&[Str], |_, args| Ok(args[0].bytes().starts_with(b"/").into()))
        }
        _ => return None,
    })
}

fn clean(path: &[u8]) -> Vec<u8> {
    let is_rooted = path.starts_with(b"/");
    let mut names: Vec<&[u8]> = Vec::new();
    for name in path.split_str("/") {
        match name {
            b"" | b"." => {}
            b".." if is_rooted || names.last().is_some_and(|last| *last != name) => {
                names.truncate(names.len().saturating_sub(1))
            }
            _ => names.push(name),
        }
    }
    let opening = if is_rooted {
        "/"
    } else if names.is_empty() {
        "."
    } else {
        ""
    };
    [opening.as_bytes(), &names.join(&b'/')].concat()
}
