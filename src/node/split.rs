use serde::{Deserialize, Serialize};

/// A part of a source's input, which can be read without the rest.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Split {
    pub from: Boundary,
    pub to: Boundary,
}

/// A place between two records. Offset 0 is before anything in the file, such as its header.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Boundary {
    pub file: usize,
    pub offset: u64,
    pub line: u64,
}

impl Boundary {
    pub const fn before(file: usize) -> Self {
        Self { file, offset: 0, line: 1 }
    }
}

impl Split {
    pub const WHOLE: Self = Self { from: Boundary::before(0), to: Boundary::before(usize::MAX) };

    /// Small files share a split. `within` gives the boundaries inside a file that is larger than one.
    pub fn of_files<E>(
        sizes: impl Iterator<Item = u64>,
        bytes: u64,
        mut within: impl FnMut(usize) -> Result<Vec<Boundary>, E>,
    ) -> Result<Vec<Self>, E> {
        let (mut boundaries, mut filled) = (vec![Self::WHOLE.from], 0);
        for (file, size) in sizes.enumerate() {
            if filled > 0 && filled + size > bytes {
                boundaries.push(Boundary::before(file));
                filled = 0;
            }
            filled += size;
            if size > bytes {
                boundaries.extend(within(file)?);
            }
        }
        boundaries.push(Self::WHOLE.to);
        Ok(boundaries.windows(2).map(|pair| Self { from: pair[0], to: pair[1] }).collect())
    }
}
