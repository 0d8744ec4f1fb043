use std::{ffi::OsString, path::PathBuf};

use clap::{Args, Parser, Subcommand};

use super::{Exit, finish};
use crate::{
    engine::Options,
    error::{Code, Error},
    flow::Overrides,
    node::{Size, settings::Mark},
    spark::Cluster,
    trap::Corrections,
};

/// Build a data flow, run it, step through it both ways, and read its traps.
#[derive(Parser)]
#[command(name = "trapline", version, args_conflicts_with_subcommands = true)]
pub struct Arguments {
    #[command(subcommand)]
    pub verb: Option<Verb>,
    /// A flow, a data file, or a trap file or folder to open in the window
    pub path: Option<PathBuf>,
    #[command(flatten)]
    pub overrides: OverrideArgs,
}

#[derive(Subcommand)]
pub enum Verb {
    /// Run a flow to its end
    Run(Box<RunCommand>),
    /// Report what is wrong with a flow, without running it or writing anything
    Check(FlowArgs),
    /// Run a flow under the debugger, with commands on standard input
    Debug(DebugArgs),
    /// Read a trap file or folder, Trapline's or Cascading's
    Traps(TrapsArgs),
    /// Take a flow's trapped records through the flow as it is now, changing no output or trap
    Replay(ReplayArgs),
    /// Print a flow that reads a data file and writes JSON Lines to standard output
    Suggest(SuggestArgs),
    /// Print the completion script for a shell
    Completions { shell: clap_complete::Shell },
    /// One task of a job on Spark
    #[command(hide = true)]
    SparkTask { job: PathBuf, inbox: PathBuf, round: usize, task: usize, threads: usize },
}

#[derive(Args)]
pub struct OverrideArgs {
    /// Give a parameter a value. A relative path starts at the working folder
    #[arg(short = 'p', value_name = "NAME=VALUE", value_parser = pair)]
    parameters: Vec<(String, String)>,
    /// Set a cascading.trap.* or TsProcessor.* property
    #[arg(short = 'D', value_name = "KEY=VALUE", value_parser = pair)]
    properties: Vec<(String, String)>,
}

#[derive(Args)]
pub struct FlowArgs {
    /// The flow file
    pub flow: PathBuf,
    #[command(flatten)]
    pub overrides: OverrideArgs,
}

#[derive(Args)]
pub struct RunArgs {
    #[command(flatten)]
    pub flow: FlowArgs,
    /// Count warnings by kind rather than logging each. Also written -wagg
    #[arg(long)]
    wagg: bool,
    /// Print what is logged on the screen too
    #[arg(short, long)]
    verbose: bool,
    /// The folder for the log [default: the working folder]
    #[arg(short = 'l', value_name = "DIR")]
    log_folder: Option<PathBuf>,
    /// How many worker threads to use [default: one for each core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
    /// How much the nodes may hold before they use the disk, such as 512M or 4G [default: half of the machine's memory]
    #[arg(long, value_name = "SIZE", value_parser = size)]
    memory: Option<usize>,
    /// Write each node's counts, the warnings and any error as JSON
    #[arg(long, value_name = "FILE")]
    pub report: Option<PathBuf>,
    /// Run everything, but write no output, trap or log
    #[arg(long)]
    dry_run: bool,
    /// The size of a batch, in bytes of text or in rows. Results do not depend on it
    #[arg(long, value_name = "N", hide = true, value_parser = clap::value_parser!(u32).range(1..=1 << 26))]
    batch: Option<u32>,
}

#[derive(Args)]
pub struct RunCommand {
    #[command(flatten)]
    pub run: RunArgs,
    /// Run on Spark, through spark-submit: local[4], spark://HOST:7077, yarn and so on
    #[arg(long, value_name = "MASTER", conflicts_with_all = ["dry_run", "threads"])]
    spark: Option<String>,
    /// The Trapline that Spark's executors run [default: this one]
    #[arg(long, value_name = "FILE", requires = "spark")]
    executor_binary: Option<PathBuf>,
    /// How much input one Spark task reads [default: 64M]
    #[arg(long, value_name = "SIZE", requires = "spark", value_parser = size)]
    split_size: Option<usize>,
    /// Further options for spark-submit
    #[arg(last = true, value_name = "SPARK_OPTIONS", requires = "spark")]
    spark_options: Vec<String>,
}

impl RunCommand {
    pub fn cluster(&self) -> Option<Cluster> {
        let usual = Cluster::new(self.spark.clone()?);
        Some(Cluster {
            options: self.spark_options.clone(),
            binary: self.executor_binary.clone(),
            split_bytes: self.split_size.map_or(usual.split_bytes, |bytes| bytes as u64),
            memory: self.run.memory.unwrap_or(usual.memory),
            ..usual
        })
    }
}

#[derive(Args)]
pub struct DebugArgs {
    #[command(flatten)]
    pub run: RunArgs,
    /// Answer each command with one line of JSON
    #[arg(long)]
    pub json: bool,
}

#[derive(Args)]
pub struct TrapsArgs {
    /// A trap file, a folder of part files, or - for standard input
    pub path: PathBuf,
    /// Print one JSON object on each line
    #[arg(long)]
    pub json: bool,
    /// List the causes, largest first, rather than the records
    #[arg(long)]
    pub groups: bool,
    /// Only the records of the Nth cause that --groups lists
    #[arg(long, value_name = "N")]
    pub group: Option<usize>,
    /// Only records with a diagnostic or an argument that matches this regex
    #[arg(long, value_name = "RE")]
    pub grep: Option<String>,
    /// Write the records to an .xlsx, .csv, .tsv or .jsonl file
    #[arg(long, value_name = "FILE")]
    pub export: Option<PathBuf>,
    /// Say how a cascading.trap.* property was set, where that is not detected rightly
    #[arg(short = 'D', value_name = "KEY=VALUE", value_parser = pair)]
    properties: Vec<(String, String)>,
    /// What goes between cells
    #[arg(long, value_name = "C", value_parser = Mark::parse)]
    delimiter: Option<Mark>,
    /// What wraps a cell that holds the delimiter, or "" for nothing
    #[arg(long, value_name = "C")]
    quote: Option<String>,
    /// Each file starts with a header
    #[arg(long, conflicts_with = "no_header")]
    header: bool,
    /// No file starts with a header
    #[arg(long)]
    no_header: bool,
}

#[derive(Args)]
pub struct ReplayArgs {
    #[command(flatten)]
    pub run: RunArgs,
    /// The trap file or folder [default: the flow's own]
    #[arg(long, value_name = "PATH")]
    pub traps: Option<PathBuf>,
    /// Only the records of the Nth cause that `traps --groups` lists
    #[arg(long, value_name = "N")]
    pub group: Option<usize>,
    /// Write each sink's recovered rows, and what still fails, into this folder
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
}

#[derive(Args)]
pub struct SuggestArgs {
    /// A file, a folder or a glob
    pub data: PathBuf,
    /// Read 03/04/2024 as 3 April
    #[arg(long, conflicts_with = "month_first")]
    pub day_first: bool,
    /// Read 03/04/2024 as 4 March
    #[arg(long)]
    pub month_first: bool,
    /// Read 1,234 as a little over one
    #[arg(long, conflicts_with = "decimal_point")]
    pub decimal_comma: bool,
    /// Read 1,234 as over a thousand
    #[arg(long)]
    pub decimal_point: bool,
}

impl Arguments {
    pub fn read(arguments: impl IntoIterator<Item = OsString>) -> Result<Self, Exit> {
        // clap would take `-wagg` for `-w` with the value `agg`.
        let arguments =
            arguments.into_iter().map(|argument| if argument == "-wagg" { "--wagg".into() } else { argument });
        Self::try_parse_from(arguments).map_err(|error| {
            if !error.use_stderr() {
                // Help that nobody reads to its end is no failure.
                let _ = error.print();
                return Exit::Success;
            }
            let text = error.render().to_string();
            let (cause, usage) = text.trim_start_matches("error: ").split_once("\n\n").unwrap_or((&text, ""));
            let exit = finish::plainly(Err(Error::frontend(
                Code::Usage,
                cause.split_whitespace().collect::<Vec<_>>().join(" "),
            )));
            finish::say(usage.trim_end());
            exit
        })
    }
}

impl OverrideArgs {
    pub fn resolve(&self) -> Overrides {
        let (parameters, properties) =
            (self.parameters.iter().cloned().collect(), self.properties.iter().cloned().collect());
        Overrides { parameters, properties, ..Overrides::default() }
    }
}

impl TrapsArgs {
    pub fn corrections(&self) -> Result<Corrections, Error> {
        let quote =
            |text: &String| if text.is_empty() { Ok(None) } else { Mark::parse(text).map(|quote| Some(quote.byte())) };
        let quote = self.quote.as_ref().map(quote).transpose();
        let mut corrections = Corrections {
            delimiter: self.delimiter.map(Mark::byte),
            quote: quote.map_err(|why| Error::frontend(Code::Usage, format!("for --quote, {why}")))?,
            header: (self.header || self.no_header).then_some(self.header),
            ..Corrections::default()
        };
        self.properties.iter().try_for_each(|(key, value)| corrections.set(key, value)).map(|()| corrections)
    }
}

impl RunArgs {
    pub fn options(&self) -> Options {
        let usual = Options::default();
        Options {
            threads: self.threads.map_or(usual.threads, usize::from),
            batch: self.batch.map_or(usual.batch, |size| Size { bytes: size as usize, rows: size as usize }),
            memory: self.memory.unwrap_or(usual.memory),
            dry_run: self.dry_run,
            aggregate_warnings: self.wagg,
            verbose: self.verbose,
            log_folder: (!self.dry_run).then(|| self.log_folder.clone().unwrap_or_default()),
            ..usual
        }
    }
}

fn pair(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=').map(|(name, value)| (name.to_owned(), value.to_owned())).ok_or("it needs an `=`")
}

fn size(text: &str) -> Result<usize, &'static str> {
    let bytes =
        parse_size::Config::new().with_binary().parse_size(text).ok().and_then(|bytes| usize::try_from(bytes).ok());
    // A bare number is more likely meant as megabytes than as bytes.
    bytes
        .filter(|&bytes| bytes > 0 && text.ends_with(char::is_alphabetic))
        .ok_or("write a size with its unit, such as 512M or 4G")
}
