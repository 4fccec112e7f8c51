//! Runs the real binary in a scratch home, with a project at `~/proj` and an emptied environment.

use std::fs;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use apx::machine::home::Home;
use serde_json::{Value, json};
use tempfile::TempDir;

/// The `apx_id` of `~/proj`.
pub const PROJECT_ID: &str = "0123456789ab";

/// The per-project config of `~/proj`.
pub const PROJECT_CONFIG: &str = "~/.apx/projects/0123456789ab/config.json";

/// A text as editors and PowerShell save it: plain, with CRLF, with a BOM, and as UTF-16 of each order.
pub fn as_people_save(text: &str) -> [Vec<u8>; 5] {
    let windows = text.replace('\n', "\r\n");
    let marked = format!("\u{feff}{windows}");
    let utf16 = |bytes: fn(u16) -> [u8; 2]| marked.encode_utf16().flat_map(bytes).collect();
    [text.into(), windows.into(), marked.clone().into(), utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)]
}

/// A throwaway home folder.
pub struct Scratch {
    _folder: TempDir,
    /// The user's folder and apx's.
    pub home: Home,
    /// `~/proj`.
    pub project: PathBuf,
}

/// One run of `apx`, not yet started.
pub struct Run {
    /// For a test that spawns the process itself.
    pub command: Command,
    stdin: Vec<u8>,
    user: String,
}

/// What a run left. In both streams the scratch home is spelt `/home/user`.
#[derive(Debug)]
pub struct Done {
    /// The exit code.
    pub code: i32,
    /// The results.
    pub stdout: String,
    /// The diagnostics.
    pub stderr: String,
}

impl Scratch {
    /// A home whose `~/proj` is a project.
    pub fn new() -> Self {
        let scratch = Self::bare();
        scratch.write(".apc/project.json", json!({"name": "proj", "apx_id": PROJECT_ID}).to_string());
        scratch
    }

    /// A home whose `~/proj` is an empty folder.
    pub fn bare() -> Self {
        let folder = TempDir::new().unwrap();
        let home = Home::of_user(folder.path().canonicalize().unwrap().join("home"));
        let project = home.user.join("proj");
        fs::create_dir_all(&project).unwrap();
        Self { _folder: folder, home, project }
    }

    /// `~/x` lies in the home folder, anything else in the project.
    pub fn path(&self, name: &str) -> PathBuf {
        name.strip_prefix("~/").map_or_else(|| self.project.join(name), |rest| self.home.user.join(rest))
    }

    /// Writes a file, and the folders above it.
    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> &Self {
        fs::write(self.prepared(name), contents).unwrap();
        self
    }

    /// Makes `name` a symbolic link to `target`.
    pub fn link(&self, name: &str, target: &str) -> &Self {
        std::os::unix::fs::symlink(self.path(target), self.prepared(name)).unwrap();
        self
    }

    /// Writes the global config, given its `super_agent` object.
    pub fn configure(&self, super_agent: Value) -> &Self {
        self.write("~/.apx/config.json", json!({"super_agent": super_agent}).to_string())
    }

    /// The text of a file.
    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// The permission bits of a file.
    pub fn permissions(&self, name: &str) -> u32 {
        fs::metadata(self.path(name)).unwrap().permissions().mode() & 0o777
    }

    /// Prepares `apx` with these arguments, in the project.
    pub fn apx(&self, arguments: &[&str]) -> Run {
        let mut command = Command::new(env!("CARGO_BIN_EXE_apx"));
        command.args(arguments).current_dir(&self.project).env_clear();
        command.env("HOME", &self.home.user).env("PATH", "/usr/bin:/bin");
        Run { command, stdin: Vec::new(), user: self.home.user.display().to_string() }
    }

    /// Runs `apx` with the words of `line`.
    pub fn run(&self, line: &str) -> Done {
        self.apx(&line.split_whitespace().collect::<Vec<_>>()).run()
    }

    fn prepared(&self, name: &str) -> PathBuf {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        path
    }
}

impl Run {
    /// Gives it input.
    pub fn stdin(mut self, input: impl AsRef<[u8]>) -> Self {
        self.stdin = input.as_ref().to_vec();
        self
    }

    /// Sets a variable.
    pub fn env(mut self, name: &str, value: impl AsRef<std::ffi::OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    /// Runs it somewhere other than the project.
    pub fn cwd(mut self, folder: impl AsRef<std::path::Path>) -> Self {
        self.command.current_dir(folder);
        self
    }

    /// Runs it to its end.
    pub fn run(mut self) -> Done {
        let piped = self.command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = piped.spawn().unwrap();
        let mut stdin = child.stdin.take().unwrap();
        // From a thread, so that a long answer cannot block a long question. apx need not read it all.
        let writer = std::thread::spawn(move || stdin.write_all(&self.stdin).ok());
        let output = child.wait_with_output().unwrap();
        writer.join().unwrap();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).replace(&self.user, "/home/user");
        let code = output.status.code().expect("apx was killed by a signal");
        Done { code, stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }
}

impl Done {
    /// Asserts the exit code.
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "stdout:\n{}\nstderr:\n{}", self.stdout, self.stderr);
        self
    }

    /// Asserts success with nothing on stderr.
    #[track_caller]
    pub fn ok(self) -> Self {
        assert_eq!(self.stderr, "");
        self.exits(0)
    }

    /// Asserts that stderr holds each of these.
    #[track_caller]
    pub fn complains(self, words: &[&str]) -> Self {
        for word in words {
            assert!(self.stderr.contains(word), "no `{word}` in:\n{}", self.stderr);
        }
        self
    }

    /// Stdout as JSON.
    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap()
    }
}
