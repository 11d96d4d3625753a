//! Several hosts: the flags of `--hosts`, and its forms of the dashboard, `stat`, `replay` and `report`.

pub mod report;
pub mod screen;
pub mod stat;

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use super::Misuse;
use super::counters::CounterArgs;
use crate::hosts::{HostRecording, Payload, Remote, has_recordings, host_folders, parse_list};
use crate::paths::STANDARD_STREAM;
use crate::timeline::Timeline;

#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Hosts")]
pub struct HostArgs {
    /// Watch these machines over ssh: a,b,c, or @FILE with one a line
    #[arg(long, value_name = "LIST")]
    hosts: Option<String>,
    /// The program to run on them [default: memtop]
    #[arg(long, value_name = "PATH", requires = "hosts")]
    remote_memtop: Option<String>,
    /// Run it under sudo -n
    #[arg(long, requires = "hosts")]
    sudo: bool,
    /// Where it is missing, run a temporary copy of this static memtop, or of FILE
    #[arg(long, value_name = "FILE", requires = "hosts", require_equals = true)]
    copy: Option<Option<PathBuf>>,
    /// The ssh command, such as 'ssh -F lab.conf' [default: ssh]
    #[arg(long, value_name = "COMMAND", requires = "hosts")]
    ssh: Option<String>,
}

impl HostArgs {
    pub fn is_given(&self) -> bool {
        self.hosts.is_some()
    }

    fn names(&self) -> Result<Vec<String>, Misuse> {
        parse_list(self.hosts.as_deref().unwrap_or_default()).map_err(|error| Misuse(format!("--hosts: {error}")))
    }

    /// It passes on only flags that every release's `record` knows.
    fn remote(&self, counters: &CounterArgs, no_processes: bool) -> Result<Remote, Misuse> {
        let ssh = shlex::split(self.ssh.as_deref().unwrap_or("ssh")).filter(|words| !words.is_empty());
        let ssh = ssh.ok_or_else(|| Misuse("--ssh: give a command, with its quotes in pairs".into()))?;
        let copy = self.copy.as_ref().map(|file| Payload::open(file.as_deref())).transpose();
        let copy = copy.map_err(|error| Misuse(format!("--copy: {error:#}")))?;
        let switches = [
            (counters.basic, "--basic"),
            (counters.all, "--all"),
            (counters.probe, "--probe"),
            (counters.isolated, "--isolated"),
            (no_processes, "--no-processes"),
        ];
        let mut arguments = vec![format!("--interval={}ms", counters.interval().as_millis())];
        arguments.extend(switches.into_iter().filter(|(is_on, _)| *is_on).map(|(_, flag)| flag.to_owned()));
        arguments.extend(counters.peak.map(|peak| format!("--peak={}GB/s", peak.giga())));
        let program = self.remote_memtop.clone().unwrap_or_else(|| "memtop".to_owned());
        Ok(Remote { ssh, program, arguments, sudo: self.sudo, copy })
    }
}

/// Refuses a folder for `--record` that would not open as several hosts afterwards.
fn check_record_folder(folder: Option<&Path>) -> Result<(), Misuse> {
    let what = match folder {
        Some(path) if path.is_file() => "is a file",
        Some(path) if has_recordings(path) => "holds other recordings",
        _ => return Ok(()),
    };
    Err(Misuse(format!("with --hosts, --record takes a folder of its own, and that {what}")))
}

/// Opens each host's recording. A path is one host's, or a folder that `--hosts --record` wrote.
pub fn open_recordings(
    paths: &[PathBuf],
    open: impl Fn(&Path) -> Result<Box<dyn Timeline>>,
) -> Result<Vec<HostRecording>> {
    crate::perf::raise_descriptor_limit();
    let (mut hosts, mut sources, mut failures) = (Vec::new(), Vec::new(), Vec::new());
    for path in paths {
        let folders = host_folders(path);
        for source in folders.clone().unwrap_or_else(|| vec![path.clone()]) {
            if source == *STANDARD_STREAM || source.metadata().is_ok_and(|it| !it.is_file() && !it.is_dir()) {
                bail!(Misuse("several hosts are read from files or folders: save the pipe to a file".into()));
            }
            let name = folders.as_ref().and(source.file_name()).map(|name| name.display().to_string());
            match open(&source).and_then(|timeline| HostRecording::new(name, &source, timeline)) {
                Ok(host) => {
                    hosts.push(host);
                    sources.push(source);
                }
                // A full disk or a power cut can leave one host's folder without a sample.
                Err(error) if folders.is_some() => failures.push(error),
                Err(error) => return Err(error),
            }
        }
    }
    let Some(first) = hosts.first_mut() else { return Err(failures.remove(0)) };
    // A warning is one line.
    let reasons = failures.iter().map(|error| format!("{error:#}").replace("\n  ", "; "));
    first.warnings.extend(reasons.map(|reason| format!("a host is left out: {reason}")));
    // Recordings that share a host name go by their paths.
    let names: Vec<_> = hosts.iter().map(|host| host.name.clone()).collect();
    for (host, source) in hosts.iter_mut().zip(&sources) {
        if names.iter().filter(|name| **name == host.name).count() > 1 {
            host.name = source.display().to_string();
        }
    }
    let mut seen = std::collections::BTreeSet::new();
    hosts.retain(|host| seen.insert(host.name.clone()));
    Ok(hosts)
}
