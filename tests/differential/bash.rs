//! Compares what apx reads in a line with what bash does when it runs it.

use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{fmt, fs};

use apx::action::{Catalog, CommandWord, Place, Reading, Surroundings, Target, read_call};
use apx::machine::disk::RealDisk;
use apx::{Call, Effect};
use tempfile::TempDir;

/// Each records its arguments. `ok` and `no` then succeed and fail, and `tell` prints them.
const STUBS: [(&str, &str); 3] = [("ok", "true"), ("no", "false"), ("tell", "echo \"$@\"")];
/// The only real programs in reach. All they can do is start another.
const WRAPPERS: [&str; 6] = ["bash", "sh", "env", "nice", "nohup", "xargs"];
/// What the home folder holds at the start. Lines run in `work`.
const FILES: [&str; 5] = ["work/x1.txt", "work/x2.txt", "work/x y.txt", "work/d/x3.txt", "work/d/e/x4.txt"];

/// The folder that is the lines' whole `PATH`.
pub struct Bench {
    programs: TempDir,
}

/// How one line went.
pub struct Trial {
    line: String,
    /// Whether apx said that the line could run anything, so that nothing is compared.
    pub is_marked: bool,
    /// How many stubs bash started and how many files it created.
    pub deeds: usize,
    /// Those of them that apx did not foresee.
    pub missed: Vec<String>,
}

impl Bench {
    pub fn new() -> Self {
        let programs = TempDir::new().unwrap();
        for (name, ending) in STUBS {
            // One line a run, and one write, so that stubs in a pipeline do not mix their records.
            let script = format!(
                "#!/bin/sh\nIFS='\x1f'\nprintf '%s\\0' \"{name}${{1+$IFS}}$*\" >>\"$RECORD\"\n{ending}\n"
            );
            fs::write(programs.path().join(name), script).unwrap();
            fs::set_permissions(programs.path().join(name), fs::Permissions::from_mode(0o755)).unwrap();
        }
        for name in WRAPPERS {
            let real = ["/usr/bin", "/bin"]
                .map(|folder| Path::new(folder).join(name))
                .into_iter()
                .find(|it| it.exists());
            symlink(real.unwrap(), programs.path().join(name)).unwrap();
        }
        Self { programs }
    }

    pub fn trial(&self, line: &str) -> Trial {
        let folder = TempDir::new().unwrap();
        let (home, record) =
            (folder.path().canonicalize().unwrap().join("home"), folder.path().join("record"));
        for file in FILES.map(|file| home.join(file)) {
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(file, "one two\nthree\n").unwrap();
        }
        symlink("d/e", home.join("work/link")).unwrap();
        let (work, before) = (home.join("work"), files(&home));
        let text = |path: &Path| path.to_str().unwrap().to_owned();
        let place = Place { project: text(&work), home: text(&home), apx_home: text(&home.join(".apx")) };
        let disk = RealDisk::at(&place.project);
        let reading = read_call(
            &Call::shell(line),
            Surroundings { catalog: &Catalog::default(), place: &place, disk: &disk },
        );

        let mut bash = Command::new(self.programs.path().join("bash"));
        bash.args(["--norc", "-c", line]).current_dir(&work).stdin(Stdio::null()).env_clear();
        bash.env("PATH", self.programs.path())
            .env("HOME", &home)
            .env("TMPDIR", folder.path())
            .env("RECORD", &record);
        // Reading both streams to their end also waits for what runs in the background.
        bash.env("LC_ALL", "C").output().unwrap();

        let record = String::from_utf8_lossy(&fs::read(record).unwrap_or_default()).into_owned();
        let runs: Vec<Vec<&str>> =
            record.split_terminator('\0').map(|run| run.split('\x1f').collect()).collect();
        let created: Vec<String> =
            files(&home).iter().filter(|it| !before.contains(it)).map(|it| text(it)).collect();
        let is_written = |file: &&String| {
            reading.actions.iter().filter(|action| action.effect == Effect::Write).any(|action| {
                action.target == Target::Unknown
                    || action.path().is_some_and(|path| path.real(&place, &disk) == *file)
            })
        };
        let unforeseen =
            runs.iter().filter(|run| !is_foreseen(run, &reading)).map(|run| format!("ran {run:?}"));
        let missed =
            unforeseen.chain(created.iter().filter(|it| !is_written(it)).map(|it| format!("created {it}")));
        let is_marked = reading.past_limit.is_some()
            || reading.actions.iter().any(|action| action.unparsed)
            || reading.commands.iter().any(|command| command.program.is_none());
        let missed = missed.filter(|_| !is_marked).collect();
        Trial { line: line.into(), is_marked, deeds: runs.len() + created.len(), missed }
    }
}

impl fmt::Display for Trial {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}\n  => {}", self.line, self.missed.first().map_or("nothing was missed", |it| it))
    }
}

fn is_foreseen(run: &[&str], reading: &Reading) -> bool {
    let mut commands = reading.actions.iter().filter_map(|action| reading.commands.get(action.command?));
    commands.any(|command| command.program.as_deref() == Some(run[0]) && fit(&command.words, &run[1..]))
}

/// Whether the arguments are those words. A word that apx does not claim to know stands for any number of them.
fn fit(words: &[CommandWord], arguments: &[&str]) -> bool {
    match words.split_first() {
        None => arguments.is_empty(),
        Some((CommandWord { text: Some(text), .. }, rest)) => {
            arguments.first() == Some(&text.as_str()) && fit(rest, &arguments[1..])
        }
        Some((_, rest)) => (0..=arguments.len()).any(|taken| fit(rest, &arguments[taken..])),
    }
}

fn files(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).unwrap().map(Result::unwrap);
    entries
        .flat_map(|it| if it.file_type().unwrap().is_dir() { files(&it.path()) } else { vec![it.path()] })
        .collect()
}
