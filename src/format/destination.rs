use std::{
    fs,
    io::{self, BufWriter, Write},
    path::Path,
};

use flate2::{Compression, write::GzEncoder};

use super::STANDARD_STREAM;

type Bytes = BufWriter<Box<dyn Write + Send>>;

/// Where a sink's bytes go, packed if the file's name ends in `.gz` or `.zst`.
pub enum Destination {
    Plain(Bytes),
    Gzip(Box<GzEncoder<Bytes>>),
    Zstd(zstd::Encoder<'static, Bytes>),
}

impl Destination {
    pub fn new(name: &Path, bytes: Box<dyn Write + Send>) -> io::Result<Self> {
        let bytes = BufWriter::with_capacity(64 << 10, bytes);
        Ok(match name.extension().and_then(|extension| extension.to_str()) {
            Some("gz") => Self::Gzip(Box::new(GzEncoder::new(bytes, Compression::default()))),
            Some("zst") => Self::Zstd(zstd::Encoder::new(bytes, 0)?),
            _ => Self::Plain(bytes),
        })
    }

    /// Whether what is written to this path takes effect at once, and so cannot be staged.
    pub fn is_stream(path: &Path) -> bool {
        path == Path::new(STANDARD_STREAM) || is_device(path)
    }

    pub fn finish(self) -> io::Result<()> {
        match self {
            Self::Plain(mut bytes) => bytes.flush(),
            Self::Gzip(encoder) => encoder.finish()?.flush(),
            Self::Zstd(encoder) => encoder.finish()?.flush(),
        }
    }

    fn writer(&mut self) -> &mut dyn Write {
        match self {
            Self::Plain(bytes) => bytes,
            Self::Gzip(encoder) => encoder,
            Self::Zstd(encoder) => encoder,
        }
    }
}

impl Write for Destination {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.writer().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer().flush()
    }
}

/// A pipe, `/dev/null` or the like, which must be written to and never replaced.
pub(super) fn is_device(path: &Path) -> bool {
    // These are links to whatever the shell opened, which may well be an ordinary file.
    let is_descriptor = ["/dev/stdout", "/dev/stderr", "/dev/fd"].iter().any(|name| path.starts_with(name));
    is_descriptor || fs::metadata(path).is_ok_and(|metadata| !metadata.is_file() && !metadata.is_dir())
}

/// Creates the file and its folders if need be.
pub fn open_for_append(path: &Path) -> io::Result<fs::File> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    fs::File::options().append(true).create(true).open(path)
}
