//! The modules in some files and folders.

use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::Error;

/// The name and path of each module, by name. The name is the path within the corpus, and so the same on
/// every machine.
pub fn modules(roots: &[PathBuf]) -> Result<Vec<(String, PathBuf)>, Error> {
    let mut all = Vec::new();
    for root in roots {
        let is_whole_corpus = roots.len() == 1 && root.is_dir();
        let start = root.parent().filter(|_| !is_whole_corpus).unwrap_or(root);
        let name = |path: &Path| path.strip_prefix(start).unwrap_or(path).display().to_string();
        all.extend(modules_in(root)?.into_iter().map(|path| (name(&path), path)));
    }
    all.sort();
    match all.windows(2).find(|pair| pair[0].0 == pair[1].0) {
        Some(pair) => Err(Error::Invalid(format!("two modules of the corpus are named {}", pair[0].0))),
        None => Ok(all),
    }
}

/// The file `root`, whatever its name, or the modules anywhere in that folder.
fn modules_in(root: &Path) -> Result<Vec<PathBuf>, Error> {
    root.metadata().map_err(Error::on("read the corpus", root))?;
    let mut paths = Vec::new();
    for entry in WalkDir::new(root).follow_links(true) {
        // A broken link is a bad module like any other.
        let path = match entry {
            Ok(entry) => entry.into_path(),
            Err(error) => match error.path().filter(|path| !path.exists()) {
                Some(path) => path.to_owned(),
                None => return Err(Error::on("read the corpus", root)(error)),
            },
        };
        let is_module = path == root || path.extension().is_some_and(|end| end == "ll" || end == "bc");
        paths.extend((is_module && !path.is_dir()).then_some(path));
    }
    match paths.is_empty() {
        true => Err(Error::Invalid(format!("the corpus {} has no .ll or .bc file", root.display()))),
        false => Ok(paths),
    }
}
