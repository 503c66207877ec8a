//! Reads an OpenAPI document together with the files that its `$ref`s name, as one document.

use std::path::{Path, PathBuf};

use postern_domain::base::invalid::Invalid;
use postern_domain::tools::openapi::{MAX_DOCUMENT_BYTES, parse};
use serde_json::Value;

use crate::files::read_text;

/// Where the other files go in the document.
const FILES: &str = "x-postern-files";
const MAX_FILES: usize = 5000;

/// Only files in the document's own folder or in `config`, at any depth, are read. A document from outside must not be
/// able to put any other file's content on a card.
pub fn read(path: &Path, config: &Path) -> Result<Value, Invalid> {
    let mut bytes = 0;
    let mut root = load(path, &mut bytes)?;
    let own = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let folders: Vec<_> = own.parent().map(Path::to_owned).into_iter().chain(config.canonicalize()).collect();
    let mut paths = vec![own];
    redirect(&mut root, 0, &mut paths, &folders);
    let mut files = Vec::new();
    while let Some(path) = paths.get(files.len() + 1).cloned() {
        let in_file = |fault: Invalid| Invalid {
            problem: format!("refers to `{}`, which {}", path.display(), fault.problem),
            ..fault
        };
        let mut file = load(&path, &mut bytes).map_err(in_file)?;
        redirect(&mut file, files.len() + 1, &mut paths, &folders);
        files.push(file);
    }
    if let Some(root) = root.as_object_mut().filter(|_| !files.is_empty()) {
        root.insert(FILES.to_owned(), files.into());
    }
    Ok(root)
}

fn load(path: &Path, bytes: &mut u64) -> Result<Value, Invalid> {
    parse(&read_within(path, bytes)?)
}

/// Reads a text file, unless that would take `bytes` past the limit.
pub fn read_within(path: &Path, bytes: &mut u64) -> Result<String, Invalid> {
    *bytes += path.metadata().map_or(0, |file| file.len());
    if *bytes > MAX_DOCUMENT_BYTES {
        return Err(Invalid::new("", "is larger than 32 MiB", "use the form with `$ref`s, or cut it down"));
    }
    read_text(path)
        .map_err(|error| Invalid::new("", format!("{error:#}"), "give a text file's path, from this file's folder"))
}

/// Points each `$ref` in `paths[file]` into the one document, and adds the files that they name to `paths`. One that
/// cannot be followed is left, and the operation that needs it is skipped with that reason.
fn redirect(value: &mut Value, file: usize, paths: &mut Vec<PathBuf>, folders: &[PathBuf]) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| redirect(item, file, paths, folders)),
        Value::Object(fields) => {
            if let Some(Value::String(reference)) = fields.get_mut("$ref") {
                let (name, pointer) = reference.split_once('#').unwrap_or((reference, ""));
                match if name.is_empty() { Some(file) } else { index_of(name, file, paths, folders) } {
                    Some(0) => *reference = format!("#{pointer}"),
                    Some(index) => *reference = format!("#/{FILES}/{}{pointer}", index - 1),
                    None => {}
                }
            }
            fields.values_mut().for_each(|field| redirect(field, file, paths, folders));
        }
        _ => {}
    }
}

fn index_of(name: &str, from: usize, paths: &mut Vec<PathBuf>, folders: &[PathBuf]) -> Option<usize> {
    let url = url::Url::from_file_path(&paths[from]).ok()?.join(name).ok().filter(|url| url.scheme() == "file")?;
    let path = url.to_file_path().ok()?.canonicalize().ok()?;
    let is_document =
        path.extension().is_some_and(|own| ["json", "yaml", "yml"].iter().any(|it| own.eq_ignore_ascii_case(it)));
    // A hidden folder, such as the local stack's, can hold keys.
    let is_plain = |within: &Path| within.iter().all(|step| !step.as_encoded_bytes().starts_with(b"."));
    let is_beside = folders.iter().any(|folder| path.strip_prefix(folder).is_ok_and(is_plain));
    if is_document && is_beside && paths.len() < MAX_FILES && !paths.contains(&path) {
        paths.push(path.clone());
    }
    paths.iter().position(|known| *known == path)
}
