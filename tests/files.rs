//! Reading and editing users' files.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::process::Command;
use std::thread;
use std::time::Duration;

use apx::finding::Finding;
use apx::machine::edit::{Access, edit};
use apx::machine::files::Reader;

use crate::support::{Scratch, as_people_save};

const LIMIT: usize = 4096;

fn read(scratch: &Scratch, name: &str) -> Result<Option<String>, &'static str> {
    let source = Reader::default().read(&scratch.path(name), LIMIT).map_err(|fault| fault.code)?;
    Ok(source.map(|source| source.text.clone()))
}

fn append(scratch: &Scratch, name: &str, more: &str) -> Result<bool, Finding> {
    edit(&scratch.path(name), LIMIT, Access::Private, |old| {
        Ok(old.map(|old| old.text.clone()).unwrap_or_default() + more)
    })
}

/// A reader that has looked at `names`, once their times are old enough to be trusted.
fn settled(scratch: &Scratch, names: &[&str]) -> Reader {
    let attempt = |_| {
        let mut reader = Reader::default();
        for name in names {
            reader.read(&scratch.path(name), LIMIT).unwrap();
        }
        thread::sleep(Duration::from_millis(10));
        (!reader.changed()).then_some(reader)
    };
    (0..1000).find_map(attempt).expect("untouched files count as changed")
}

#[test]
fn only_an_absent_file_says_nothing() {
    let scratch = Scratch::bare();
    scratch.link("gone", "nowhere").link("loop", "loop").write("folder/file", "x");
    scratch.write("large", "x".repeat(LIMIT + 1)).write("latin", b"caf\xe9").write("unmarked", "a\0b\0");
    assert!(Command::new("mkfifo").arg(scratch.path("pipe")).status().unwrap().success());
    assert_eq!(read(&scratch, "no/such/file"), Ok(None));
    for (name, code) in [
        ("gone", "dangling-link"),
        ("gone/deep/file", "dangling-link"),
        ("loop", "unreadable-file"),
        ("folder", "not-a-file"),
        ("folder/file/below", "unreadable-file"),
        ("pipe", "not-a-file"),
        ("large", "file-too-large"),
        ("latin", "bad-encoding"),
        ("unmarked", "bad-encoding"),
    ] {
        assert_eq!(read(&scratch, name), Err(code), "{name}");
        assert_eq!(append(&scratch, name, "x").unwrap_err().code, code, "{name}");
    }
}

#[test]
fn an_edit_keeps_the_encoding() {
    let scratch = Scratch::bare();
    for (before, after) in as_people_save("é\n").into_iter().zip(as_people_save("é\n🙂")) {
        scratch.write("file", before);
        append(&scratch, "file", "🙂").unwrap();
        assert_eq!(fs::read(scratch.path("file")).unwrap(), after);
    }
}

#[test]
fn an_edit_keeps_a_link_and_permissions_and_leaves_nothing_behind() {
    let scratch = Scratch::bare();
    scratch.write("dotfiles/real", "a").link("link", "dotfiles/real");
    fs::set_permissions(scratch.path("link"), Permissions::from_mode(0o664)).unwrap();
    assert!(append(&scratch, "link", "b").unwrap());
    assert!(!append(&scratch, "link", "").unwrap());
    assert!(scratch.path("link").is_symlink());
    assert_eq!((scratch.read("dotfiles/real").as_str(), scratch.permissions("link")), ("ab", 0o664));
    assert_eq!(fs::read_dir(scratch.path("dotfiles")).unwrap().count(), 1);

    append(&scratch, "new/file", "x").unwrap();
    assert_eq!((scratch.permissions("new"), scratch.permissions("new/file")), (0o700, 0o600));
}

#[test]
fn a_refused_edit_leaves_the_file_whole() {
    let scratch = Scratch::bare();
    scratch.write("file", "a");
    assert_eq!(append(&scratch, "file", &"x".repeat(LIMIT)).unwrap_err().code, "file-too-large");
    fs::set_permissions(scratch.path("file"), Permissions::from_mode(0o444)).unwrap();
    assert_eq!(append(&scratch, "file", "b").unwrap_err().code, "unwritable-file");
    assert_eq!(scratch.read("file"), "a");
}

#[test]
fn a_write_that_runs_out_of_room_leaves_the_old_file_whole() {
    let scratch = Scratch::new();
    let config = format!("{{\"note\": \"{}\"}}", "x".repeat(20_000));
    scratch.write("~/.apx/config.json", &config);
    let done = Command::new("/bin/sh")
        .args([
            "-c",
            "trap '' XFSZ; ulimit -f 4; exec \"$0\" permission set total",
            env!("CARGO_BIN_EXE_apx"),
        ])
        .env_clear()
        .env("HOME", &scratch.home.user)
        .output()
        .unwrap();
    assert_eq!(done.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&done.stderr).contains("cannot write"));
    assert_eq!(scratch.read("~/.apx/config.json"), config);
    assert_eq!(fs::read_dir(&scratch.home.apx).unwrap().count(), 1);
}

#[test]
fn every_kind_of_change_is_noticed() {
    let changes: [fn(&Scratch); 5] = [
        |scratch| _ = scratch.write("file", "b"),
        |scratch| fs::remove_file(scratch.path("file")).unwrap(),
        |scratch| _ = scratch.write("later/file", ""),
        |scratch| _ = scratch.link("later", "nowhere"),
        |scratch| _ = scratch.write("target", "b"),
    ];
    for change in changes {
        let scratch = Scratch::bare();
        scratch.write("file", "a").write("target", "a").link("link", "target");
        let reader = settled(&scratch, &["file", "link", "later/file"]);
        scratch.write("unrelated", "");
        assert!(!reader.changed());
        change(&scratch);
        assert!(reader.changed());
    }
}

#[test]
fn an_edit_in_the_same_tick_is_noticed() {
    let scratch = Scratch::bare();
    for _ in 0..200 {
        let mut reader = Reader::default();
        reader.read(&scratch.write("file", "a").path("file"), LIMIT).unwrap();
        scratch.write("file", "b");
        assert!(reader.changed());
    }
}
