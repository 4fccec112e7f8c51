//! `apx policy fmt`.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use crate::support::Scratch;

const UNTIDY: &str = "allow   run \"make\" # why\n";
const TIDY: &str = "allow run \"make\" # why\n";

#[test]
fn check_names_the_untidy_files_and_changes_none() {
    let scratch = Scratch::bare();
    scratch.write("a/untidy.apxp", UNTIDY).write("a/tidy.apxp", TIDY).write("a/notes.txt", UNTIDY);
    assert_eq!(scratch.run("policy fmt --check a").exits(1).stdout, "would format a/untidy.apxp\n");
    assert_eq!(scratch.read("a/untidy.apxp"), UNTIDY);
    assert_eq!(scratch.run("policy fmt a").ok().stdout, "formatted a/untidy.apxp\n");
    assert_eq!([scratch.read("a/untidy.apxp"), scratch.read("a/notes.txt")], [TIDY, UNTIDY]);
    assert_eq!(scratch.run("policy fmt --check a").ok().stdout, "ok: nothing to change in 2 files\n");
}

#[test]
fn encoding_line_ends_link_and_permissions_are_kept() {
    let utf16 = |text: &str| -> Vec<u8> {
        format!("\u{feff}{}", text.replace('\n', "\r\n")).encode_utf16().flat_map(u16::to_le_bytes).collect()
    };
    let (scratch, real) = (Scratch::bare(), "~/dotfiles/policy.apxp");
    scratch.write(real, utf16(UNTIDY)).link("~/.apx/policy.apxp", real);
    fs::set_permissions(scratch.path(real), fs::Permissions::from_mode(0o640)).unwrap();
    scratch.run("policy fmt").ok();
    assert!(scratch.home.policy().is_symlink());
    assert_eq!(fs::read(scratch.path(real)).unwrap(), utf16(TIDY));
    assert_eq!(fs::metadata(scratch.path(real)).unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn a_broken_file_is_left_alone_and_the_others_are_formatted() {
    let scratch = Scratch::bare();
    scratch.write("a.apxp", "alow   any").write("b.apxp", UNTIDY);
    scratch.run("policy fmt a.apxp b.apxp").exits(1).complains(&["alow"]);
    assert_eq!([scratch.read("a.apxp"), scratch.read("b.apxp")], ["alow   any", TIDY]);
}

#[test]
fn a_dash_filters_the_standard_input() {
    let scratch = Scratch::bare();
    let filter = |input: &str| scratch.apx(&["policy", "fmt", "-"]).stdin(input).run();
    assert_eq!(filter(&format!("\u{feff}{UNTIDY}")).ok().stdout, format!("\u{feff}{TIDY}"));
    assert_eq!(filter("alow any").exits(1).complains(&["<stdin>"]).stdout, "");
    scratch.apx(&["policy", "fmt", "--check", "-"]).stdin(UNTIDY).run().exits(1);
    scratch.run("policy fmt - a.apxp").exits(2);
}
