use std::{
    fs::{self, File, OpenOptions},
    io::{self, BufWriter, Write},
    path::{Path, PathBuf},
};

use super::{Error, words::printable};

/// The client-side log. Its file appears with the first entry and never replaces another.
#[derive(Debug, Default)]
pub struct Log {
    folder: Option<PathBuf>,
    echo: bool,
    file: Option<(PathBuf, BufWriter<File>)>,
    trouble: Option<Error>,
}

impl Log {
    /// A log in `folder`, or nowhere. With `echo`, entries also go to standard error.
    pub fn new(folder: Option<PathBuf>, echo: bool) -> Self {
        Self { folder, echo, ..Self::default() }
    }

    /// Whether a file name is one that a log could have.
    pub fn owns(name: &str) -> bool {
        let middle = name.strip_prefix("trapline_").and_then(|rest| rest.strip_suffix(".log"));
        middle.is_some_and(|middle| middle.bytes().all(|byte| byte.is_ascii_digit() || byte == b'-'))
    }

    pub fn entry(&mut self, headline: &str, details: &[String]) {
        let mut text = format!("{}\n", printable(headline));
        for line in details {
            text.push_str(&format!("    {}\n", printable(line.trim_start())));
        }
        if self.echo {
            // A closed standard error must not end the run.
            let _ = io::stderr().write_all(text.as_bytes());
        }
        self.append(&text);
    }

    /// Adds the text of another log.
    pub fn include(&mut self, text: &str) {
        text.lines().for_each(|line| self.entry(line, &[]));
    }

    /// Logs an error whose own line the caller shows, so only the details are echoed.
    pub fn error(&mut self, error: &Error) {
        let echo = self.echo;
        self.echo &= !error.details.is_empty();
        self.entry(&error.to_string(), &error.details);
        self.echo = echo;
    }

    /// Flushes, and gives the file's path if anything was logged, or why it could not be written.
    pub fn flush(&mut self) -> Option<Result<PathBuf, Error>> {
        if let Some((path, file)) = &mut self.file
            && let Err(error) = file.flush()
        {
            self.trouble = Some(Error::writing(path, &error));
        }
        self.trouble.clone().map(Err).or_else(|| self.file.as_ref().map(|(path, _)| Ok(path.clone())))
    }

    fn append(&mut self, text: &str) {
        if let Some(folder) = self.folder.take() {
            match create(&folder) {
                Ok(file) => self.file = Some(file),
                Err(error) => self.trouble = Some(Error::writing(&folder, &error)),
            }
        }
        if let Some((path, file)) = &mut self.file
            && let Err(error) = file.write_all(text.as_bytes())
        {
            self.trouble = Some(Error::writing(path, &error));
        }
    }
}

fn create(folder: &Path) -> io::Result<(PathBuf, BufWriter<File>)> {
    fs::create_dir_all(folder)?;
    let mut options = OpenOptions::new();
    options.write(true).create_new(true);
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let pid = std::process::id();
    let mut path = folder.join(format!("trapline_{pid}.log"));
    let mut attempt = 1;
    loop {
        match options.open(&path) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => attempt += 1,
            opened => return Ok((path, BufWriter::new(opened?))),
        }
        path = folder.join(format!("trapline_{pid}-{attempt}.log"));
    }
}
