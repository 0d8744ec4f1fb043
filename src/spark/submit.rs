//! Running `spark-submit`, and reading what the driver script says.

use std::{
    collections::VecDeque,
    env, fs,
    io::{self, BufRead, BufReader},
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    sync::atomic::{AtomicBool, Ordering},
    time::{Duration, Instant},
};

use crossbeam_channel::{Receiver, RecvTimeoutError, bounded};
use serde::Deserialize;

use super::{
    Cluster,
    job::{Job, Report},
};
use crate::error::{Code, Error, Result};

const DRIVER: &str = include_str!("driver.py");
/// What sets the script's lines apart from Spark's own.
const MARK: &str = "@trapline ";
const KEPT_LINES: usize = 200;
const TICK: Duration = Duration::from_millis(100);
/// How long Spark gets to stop by itself.
const GRACE: Duration = Duration::from_secs(20);

pub enum News {
    /// How many tasks have ended.
    Done(usize),
    Round(usize, Vec<Report>),
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Said {
    Done(usize),
    Round(usize, Vec<Report>),
    Unreachable(String),
    Unusable(String),
    Failed(String),
    Finished,
}

pub fn find_submitter() -> Result<PathBuf> {
    let name = if cfg!(windows) { "spark-submit.cmd" } else { "spark-submit" };
    let (home, path) =
        (env::var_os("SPARK_HOME").map(|home| Path::new(&home).join("bin")), env::var_os("PATH").unwrap_or_default());
    home.into_iter()
        .chain(env::split_paths(&path))
        .map(|folder| folder.join(name))
        .find(|file| file.is_file())
        .ok_or_else(|| {
            let how =
                "install Java 17 and `pip install pyspark`, or set SPARK_HOME to the Spark that your cluster runs";
            Error::frontend(
                Code::SparkMissing,
                format!("there is no `spark-submit` in SPARK_HOME or on the PATH; {how}"),
            )
        })
}

/// False if it was cancelled.
pub fn submit(
    submitter: &Path,
    job: &Job,
    cluster: &Cluster,
    cancelled: &AtomicBool,
    take: &mut dyn FnMut(News) -> Result<()>,
) -> Result<bool> {
    let unwritable = |error| Error::writing(&env::temp_dir(), &error);
    let folder = tempfile::tempdir().map_err(unwritable)?;
    let [driver, description] = ["driver.py", "trapline-job.json"].map(|name| folder.path().join(name));
    fs::write(&driver, DRIVER).and_then(|()| fs::write(&description, serde_json::to_vec(job)?)).map_err(unwritable)?;
    // The script can tell from this lock that we have been killed.
    let _alive = fs::File::open(&description).ok().filter(|file| file.try_lock().is_ok());
    let binary = cluster.binary.clone().map_or_else(env::current_exe, Ok).and_then(fs::canonicalize);
    let binary =
        binary.map_err(|error| Error::reading(cluster.binary.as_deref().unwrap_or("this program".as_ref()), &error))?;

    let mut command = Command::new(submitter);
    command.args(&cluster.options).args(["--master", &cluster.master, "--deploy-mode", "client"]).args([
        &driver,
        &description,
        &binary,
    ]);
    let (child, lines) = start(command).map_err(|error| Error::reading(submitter, &error))?;
    let (spark, mut output) = (Spark { child, description, lines }, VecDeque::new());
    let remote = |code, message: String, output: VecDeque<String>| {
        Err(Error::backend(code, message).with_details(output.into()))
    };
    while !cancelled.load(Ordering::Relaxed) {
        let line = match spark.lines.recv_timeout(TICK) {
            Ok(line) => line,
            Err(RecvTimeoutError::Timeout) => continue,
            // A terminal's Ctrl-C reaches Spark too, and may do so first.
            Err(_) if is_soon_set(cancelled) => break,
            Err(_) => {
                let is_telling = |line: &&String| line.contains("Error") || line.contains("Exception");
                let why = output.iter().find(is_telling).or(output.back()).cloned().unwrap_or_default();
                return remote(
                    Code::ClusterSetup,
                    format!("spark-submit ended before the job did: {}", why.trim()),
                    output,
                );
            }
        };
        match line.split_once(MARK).and_then(|(_, said)| serde_json::from_str(said).ok()) {
            Some(Said::Done(tasks)) => take(News::Done(tasks))?,
            Some(Said::Round(round, reports)) => take(News::Round(round, reports))?,
            Some(Said::Finished) => return Ok(true),
            Some(_) if is_soon_set(cancelled) => break,
            Some(Said::Unreachable(why)) => {
                return remote(
                    Code::ClusterUnreachable,
                    format!("cannot start a job on {}: {why}", cluster.master),
                    output,
                );
            }
            Some(Said::Unusable(why)) => {
                let how = "`--executor-binary` can name a build for their system";
                return remote(Code::ClusterSetup, format!("the executors cannot run Trapline: {why}; {how}"), output);
            }
            Some(Said::Failed(why)) => return remote(Code::ClusterFailed, format!("Spark gave up: {why}"), output),
            None => {
                output.push_back(line);
                output.drain(..output.len().saturating_sub(KEPT_LINES));
            }
        }
    }
    Ok(false)
}

fn is_soon_set(cancelled: &AtomicBool) -> bool {
    std::thread::sleep(TICK);
    cancelled.load(Ordering::Relaxed)
}

fn start(mut command: Command) -> io::Result<(Child, Receiver<String>)> {
    let ((output, writer), (sender, lines)) = (io::pipe()?, bounded(KEPT_LINES));
    let child = command.stdin(Stdio::null()).stdout(writer.try_clone()?).stderr(writer).spawn()?;
    std::thread::Builder::new().spawn(move || {
        let mut lines = BufReader::new(output).split(b'\n').map_while(io::Result::ok);
        lines.try_for_each(|line| sender.send(String::from_utf8_lossy(&line).into_owned()).ok())
    })?;
    Ok((child, lines))
}

struct Spark {
    child: Child,
    description: PathBuf,
    lines: Receiver<String>,
}

impl Drop for Spark {
    /// The script stops the job when the file that describes it goes. Until then its tasks may be writing.
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.description);
        let deadline = Instant::now() + GRACE;
        while matches!(self.child.try_wait(), Ok(None)) && Instant::now() < deadline {
            if self.lines.recv_timeout(TICK / 5) == Err(RecvTimeoutError::Disconnected) {
                std::thread::sleep(TICK / 5);
            }
        }
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}
