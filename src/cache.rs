//! Results kept on disk, one file each, named for all that they depend on.
//!
//! A file appears whole or not at all, and any two writers of one name write the same, so processes
//! share a folder without locks and may be killed at any time.

use std::fs;
use std::path::PathBuf;

use serde::Serialize;
use serde::de::DeserializeOwned;

/// A folder of results. Without one, nothing is kept.
#[derive(Clone, Debug, Default)]
pub struct Cache(pub Option<PathBuf>);

impl Cache {
    /// The folder of this name among the user's caches.
    pub fn of_user(name: &str) -> Cache {
        Cache(dirs::cache_dir().map(|folder| folder.join("eqfold").join(name)))
    }

    /// The result for `key`, from `compute` unless it is kept. An error is not kept.
    pub fn get<T: Serialize + DeserializeOwned, E>(
        &self,
        key: &str,
        compute: impl FnOnce() -> Result<T, E>,
    ) -> Result<T, E> {
        self.get_if(key, |_| true, compute)
    }

    /// The same with a checksum, for a result that would do harm if the disk had changed it.
    pub fn sealed<T: Serialize + DeserializeOwned, E>(
        &self,
        key: &str,
        compute: impl FnOnce() -> Result<T, E>,
    ) -> Result<T, E> {
        let seal = |value: &T| digest(&serde_json::to_string(&(key, value)).unwrap_or_default());
        let compute = || compute().map(|value| (seal(&value), value));
        Ok(self.get_if(key, |(kept, value)| *kept == seal(value), compute)?.1)
    }

    fn get_if<T: Serialize + DeserializeOwned, E>(
        &self,
        key: &str,
        is_intact: impl Fn(&T) -> bool,
        compute: impl FnOnce() -> Result<T, E>,
    ) -> Result<T, E> {
        let Some(folder) = &self.0 else { return compute() };
        let file = folder.join(digest(key));
        let kept = fs::read(&file).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok());
        if let Some(value) = kept.filter(is_intact) {
            return Ok(value);
        }
        let value = compute()?;
        // A cache that cannot be written costs only time.
        let _ =
            fs::create_dir_all(folder).and_then(|()| crate::write_whole(&file, &serde_json::to_vec(&value)?));
        Ok(value)
    }
}

fn digest(text: &str) -> String {
    blake3::hash(text.as_bytes()).to_hex()[..32].to_owned()
}
