//! Which files a path means.

use std::{
    fs,
    path::{Component, Path, PathBuf},
    sync::Arc,
};

use glob::{MatchOptions, Pattern};

use super::{InputFile, STANDARD_STREAM};
use crate::error::{Code, Error, Log, Phase, Result};

pub const COMPANION_SUFFIX: &str = ".trapline";
pub const PARTIAL_SUFFIX: &str = ".partial";
pub const HISTORY_SUFFIX: &str = ".history";

/// As in a shell: `*` stays within one folder and passes over hidden files, which our unfinished outputs are.
const SHELL_RULES: MatchOptions =
    MatchOptions { case_sensitive: true, require_literal_separator: true, require_literal_leading_dot: true };

/// The files that a file, folder or glob stands for, in name order.
#[derive(Clone, Debug)]
pub struct Listing {
    pub files: Vec<Arc<InputFile>>,
    /// For a folder or glob, what a new file would have to be called to join the list.
    pattern: Option<Pattern>,
}

impl From<Vec<Arc<InputFile>>> for Listing {
    fn from(files: Vec<Arc<InputFile>>) -> Self {
        Self { files, pattern: None }
    }
}

impl Listing {
    pub fn of(path: &Path) -> Result<Self> {
        let one = |file| Ok(Self { files: vec![Arc::new(file)], pattern: None });
        if path == Path::new(STANDARD_STREAM) {
            return one(InputFile::stream(STANDARD_STREAM, "standard input"));
        }
        if path.exists() && !path.is_dir() {
            return one(InputFile::pin(path, path.file_name().unwrap_or_default().to_string_lossy().into_owned())?);
        }
        let folder = path.ancestors().find(|folder| folder.is_dir()).unwrap_or(Path::new(""));
        let rest = path.strip_prefix(folder).unwrap_or(path).to_string_lossy();
        let missing = |why: &str| Error::frontend(Code::InputMissing, format!("{} {why}", path.display()));
        if !rest.is_empty() && !rest.contains(['*', '?', '[']) {
            return Err(missing("does not exist"));
        }
        let folder = identity(folder);
        let pattern =
            Path::new(&Pattern::escape(&folder.to_string_lossy())).join(if rest.is_empty() { "*" } else { &rest });
        let invalid = |error| missing(&format!("does not exist, and is not a valid glob: {error}"));
        let pattern = Pattern::new(&pattern.to_string_lossy()).map_err(invalid)?;
        let mut files = Vec::new();
        // The walk's own rule for hidden files would also hide those that the pattern names with a dot.
        let walk = MatchOptions { require_literal_leading_dot: false, ..SHELL_RULES };
        for found in glob::glob_with(pattern.as_str(), walk).map_err(invalid)? {
            let found = found.map_err(|error| Error::reading(error.path(), error.error()).in_phase(Phase::Frontend))?;
            let name = found.strip_prefix(&folder).unwrap_or(&found);
            if !found.is_dir() && pattern.matches_path_with(&found, SHELL_RULES) && !is_side_file(&found, name) {
                files.push(Arc::new(InputFile::pin(&found, name.to_string_lossy().into_owned())?));
            }
        }
        if files.is_empty() {
            let has_folders = || fs::read_dir(path).into_iter().flatten().flatten().any(|entry| entry.path().is_dir());
            return Err(missing(match rest.is_empty() {
                true if has_folders() => {
                    "has only folders in it; add `/**/*` to read them, and `file_field` to keep their names"
                }
                true => "has no files in it",
                false => "matches no file",
            }));
        }
        files.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(Self { files, pattern: Some(pattern) })
    }

    /// Whether a file written at `path` would be read, now or by the next run.
    pub fn includes(&self, path: &Path) -> bool {
        let matches =
            |path: &Path| self.pattern.as_ref().is_some_and(|pattern| pattern.matches_path_with(path, SHELL_RULES));
        let in_its_folder = identity(path.parent().unwrap_or(path)).join(path.file_name().unwrap_or_default());
        matches(&identity(path)) || matches(&in_its_folder) || self.has(path)
    }

    /// Whether one of its files is the one at `path`, by any name.
    pub fn has(&self, path: &Path) -> bool {
        let Some(inode) = fs::metadata(path).ok().filter(fs::Metadata::is_file).map(|file| super::tail::inode(&file))
        else {
            return false;
        };
        let mut alike = self.files.iter().filter(|file| file.fingerprint.is_some() && file.inode == inode);
        alike.any(|file| same_file::is_same_file(&file.path, path).unwrap_or(false))
    }

    /// The file, if the path names exactly one and it is not a pipe.
    pub fn single_file(&self) -> Option<&Arc<InputFile>> {
        self.files.first().filter(|file| self.pattern.is_none() && file.fingerprint.is_some())
    }

    pub fn size(&self) -> u64 {
        self.files.iter().map(|file| file.size()).sum()
    }
}

/// Whether Trapline left this file beside someone's data.
fn is_side_file(path: &Path, name: &Path) -> bool {
    let file_name = path.file_name().unwrap_or_default().to_string_lossy();
    let is_our_trap = || with_suffix(path, COMPANION_SUFFIX).exists();
    let in_history = name.parent().is_some_and(|folder| folder.to_string_lossy().ends_with(HISTORY_SUFFIX));
    file_name.ends_with(COMPANION_SUFFIX)
        || Log::owns(&file_name)
        || ((file_name.ends_with(PARTIAL_SUFFIX) || in_history) && is_our_trap())
}

pub fn with_suffix(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

/// One absolute spelling for a path, through any links, whether or not it exists yet.
pub fn identity(path: &Path) -> PathBuf {
    const MAX_LINKS: usize = 40;
    fn resolve(path: &Path, links: usize) -> PathBuf {
        if let Ok(real) = fs::canonicalize(path) {
            return real;
        }
        let folder = path.parent().map(|folder| resolve(folder, links)).unwrap_or_default();
        match (path.components().next_back(), fs::read_link(path)) {
            (_, Ok(target)) if links < MAX_LINKS => resolve(&folder.join(target), links + 1),
            (Some(Component::ParentDir), _) => folder.parent().map_or_else(|| folder.clone(), Path::to_owned),
            (Some(last), _) => {
                let joined = folder.join(last);
                fs::canonicalize(&joined).unwrap_or(joined)
            }
            (None, _) => folder,
        }
    }
    resolve(&std::path::absolute(Path::new(".").join(path)).unwrap_or_else(|_| path.to_owned()), 0)
}
