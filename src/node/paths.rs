use std::path::{Path, PathBuf};

use indexmap::IndexMap;

use crate::{
    error::{Code, Error, Result, words::suggestion},
    format::STANDARD_STREAM,
};

/// Turns a path as a flow writes it into one that can be opened.
pub struct Paths<'a> {
    /// Where relative paths start: the flow file's folder.
    pub folder: &'a Path,
    pub defaults: &'a IndexMap<String, String>,
    /// Values from the command line. A path that starts with one starts at `working_folder`.
    pub overrides: &'a IndexMap<String, String>,
    pub working_folder: &'a Path,
}

impl Paths<'_> {
    pub fn resolve(&self, written: &str) -> Result<PathBuf> {
        let refuse = |code, message: String| Err(Error::frontend(code, message));
        let (mut path, mut rest, mut folder) = (String::new(), written, self.folder);
        while let Some((before, after)) = rest.split_once("${") {
            let Some((name, after)) = after.split_once('}') else {
                return refuse(Code::Parameter, format!("`${{` is not closed in `{written}`"));
            };
            path += before;
            if path.is_empty() && self.overrides.contains_key(name) {
                folder = self.working_folder;
            }
            let Some(value) = self.overrides.get(name).or_else(|| self.defaults.get(name)) else {
                let hint = suggestion(name, self.defaults.keys().map(String::as_str));
                return refuse(
                    Code::Parameter,
                    format!("parameter `{name}` has no value (give it one with -p {name}=…){hint}"),
                );
            };
            path += value;
            rest = after;
        }
        path += rest;
        match path.as_str() {
            "" => refuse(Code::Setting, "the path is empty".into()),
            STANDARD_STREAM => Ok(path.into()),
            _ => Ok(folder.join(path)),
        }
    }
}
