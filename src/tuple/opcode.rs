/// What a row does to the table it describes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Opcode {
    Insert = 1,
    Update = 3,
    /// An update that carries the row it replaces.
    UpdateBlock = 4,
    Delete = 5,
    Upsert = 7,
    SafeDelete = 13,
}

impl Opcode {
    /// Those that a source can read and a condition can name.
    pub const WRITTEN: [Self; 5] = [Self::Insert, Self::Update, Self::Delete, Self::Upsert, Self::SafeDelete];

    pub fn name(self) -> &'static str {
        match self {
            Self::Insert => "insert",
            Self::Update => "update",
            Self::UpdateBlock => "update_block",
            Self::Delete => "delete",
            Self::Upsert => "upsert",
            Self::SafeDelete => "safedelete",
        }
    }

    /// From a name or its letter, in either case.
    pub fn parse(text: &str) -> Option<Self> {
        let is_text = |word: &str| word.eq_ignore_ascii_case(text.trim());
        let mut known = Self::WRITTEN.into_iter().zip(["i", "u", "d", "p", "s"]);
        known.find(|(opcode, letter)| is_text(letter) || is_text(opcode.name())).map(|(opcode, _)| opcode)
    }

    /// As a condition or a file sees it.
    pub fn written(self) -> Self {
        if self == Self::UpdateBlock { Self::Update } else { self }
    }

    pub fn is_delete(self) -> bool {
        matches!(self, Self::Delete | Self::SafeDelete)
    }

    pub(super) fn from_number(number: u8) -> Self {
        Self::WRITTEN.into_iter().find(|&opcode| opcode as u8 == number).unwrap_or(Self::UpdateBlock)
    }
}
