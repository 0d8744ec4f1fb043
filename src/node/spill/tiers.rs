use crate::error::Result;

/// Files that are merged whenever `FAN_IN` of one size have gathered, so that they stay few and each entry is copied seldom.
#[derive(Clone)]
pub struct Tiers<T, const FAN_IN: usize> {
    /// Oldest first, each with how many merges made it.
    files: Vec<(u32, T)>,
}

impl<T, const FAN_IN: usize> Default for Tiers<T, FAN_IN> {
    fn default() -> Self {
        Self { files: Vec::new() }
    }
}

impl<T, const FAN_IN: usize> Tiers<T, FAN_IN> {
    pub fn is_empty(&self) -> bool {
        self.files.is_empty()
    }

    pub fn add(&mut self, file: T, merge: impl Fn(Vec<T>) -> Result<T>) -> Result<()> {
        self.files.push((0, file));
        while let Some(start) = self.files.len().checked_sub(FAN_IN)
            && let (level, _) = self.files[start]
            && self.files[start..].iter().all(|file| file.0 == level)
        {
            let merged = merge(self.files.drain(start..).map(|(_, file)| file).collect())?;
            self.files.push((level + 1, merged));
        }
        Ok(())
    }

    pub fn iter(&self) -> impl Iterator<Item = &T> {
        self.files.iter().map(|(_, file)| file)
    }

    pub fn into_files(self) -> Vec<T> {
        self.files.into_iter().map(|(_, file)| file).collect()
    }
}
