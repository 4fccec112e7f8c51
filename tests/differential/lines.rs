//! Makes shell lines from a grammar, in which `‹name›` stands for one of the forms of that name.
//!
//! A line cannot leave its temporary folder, and must stay so when a form is added:
//! - Only a redirection writes. The last name of its target starts with `.o`, as no folder's does, so whatever
//!   follows cannot climb. `$t` holds nothing else. Globs do not match such names, so they see the disk that apx saw.
//! - `cd` is given fixed names, or `$dir` which holds only those, and climbs only after it has gone down.
//! - A command's name is a stub, a wrapper or a builtin, never a `‹word›`. Nothing sets `PATH`, `HOME` or `PWD`.
//! - It ends, since each loop has a list or a counter of its own, and a function is called only where it is defined.

use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};

/// Each name with the forms that end the recursion, and the others. `№` is a number that no other form has.
#[rustfmt::skip]
const GRAMMAR: &[(&str, &[&str], &[&str])] = &[
    ("line", &[], &["‹start›; ‹list›; ‹show›", "‹start›\n‹list›\n‹show›\n", "‹start›; ‹change›; ‹list›; ‹show›"]),
    ("start", &["v=p w='q r' t=.o1 dir=d; set -- m 'n o'; a=(i j)", "v= w=x*.txt t= dir=e; set --; a=()", "v='p  q ' w=-s t=.o2; a=(k)"], &[]),
    ("show", &["ok \"$v\" $w; ok \"${a[@]}\"; ok \"$@\"; : >.o", "ok $v; ok $1; ok ${a[1]}; : >\"$t\"", "ok \"$v$w\" >.o"], &[]),
    ("list", &["‹command›"], &["‹command›; ‹command›", "‹command›\n‹command›", "‹chain›", "‹chain›; ‹show›"]),
    ("chain", &["‹command› && ‹command›", "‹command› || ‹command›"], &[
        "‹command› && ‹command› || ‹command›", "‹command› | ‹command›", "‹command› |& ‹command›", "! ‹command› && ‹command›",
        "‹command› &&\n‹command›", "{ ‹command› & wait; }", "time ‹command›", "! ‹command› | ‹command› || ‹command›",
    ]),
    ("command", &["‹simple›", "‹simple›", "‹change›", "‹change›", "‹change› ‹redirect›"], &["‹compound›", "‹compound›", "‹compound›", "‹wrapped›"]),
    ("stub", &["ok", "ok", "no", "tell", "\\ok", "'n'o", "t\"e\"ll", "$'\\x6fk'", "{ok,z}", "$(echo ok)"], &[]),
    ("simple", &["‹stub› ‹word›", "‹stub› ‹word› ‹word›", "‹stub› ‹word› ‹redirect›", "‹redirect› ‹stub› ‹word›", "v=‹word› ‹stub› ‹word›", ": ‹word›", "‹stub› \\\n ‹word›"], &[]),
    ("change", &[
        "v=‹word›", "v=‹word›", "w=‹word›", "v=‹word› w=$v", "v+=‹word›", "t=.o‹piece›", "export v=‹word›", "declare w=‹word›", "local v=‹word›",
        "local w", "declare -g v=g", "unset v", "export w", "a=(‹word› ‹word›)", "a+=(‹word›)", "a[1]=‹word›", "a=‹word›", "set -- ‹word› ‹word›",
        "shift", "read v <x1.txt", "read -r v w <<<‹word›", "printf -v w %s ‹word›", "mapfile -t a <x1.txt", "((v = 2))", "let w=3", "IFS=p",
        "cd d", "cd e", "cd missing", "cd \"$dir\"", "cd", "cd ~/work", "cd -", "cd link", "pushd d", "popd", "{ cd d && cd ..; }", "dir=d/e",
        "break", "continue", "return", "no || exit", "set -f", "set +f", "set -e", "shopt -s nullglob", "readonly w", "true", "false",
    ], &[]),
    ("compound", &[], &[
        "( ‹list› )", "{ ‹list›; }", "{ ‹list›; } ‹redirect›", "if ‹command›; then ‹list›; fi", "if ‹command›; then ‹list›; else ‹list›; fi",
        "if ‹command›\nthen ‹command›\nelif ‹command›; then ‹command›; fi", "for v in ‹word› ‹word›; do ‹list›; done", "for w; do ‹list›; done",
        "for ((i№ = 0; i№ < 2; i№++)); do ‹list›; done", "while ((i№++ < 2)); do ‹list›; done", "until ((i№++ > 1)); do ‹list›; done",
        "while ((i№++ < 2)) && read -r w; do ‹list›; done <x1.txt", "case ‹word› in p) ‹list›;; ‹piece›|*) ‹list›;; esac",
        "case p in (p) ‹command›;& q) ‹command›;;& ‹piece›) ‹command›;; esac", "[[ ‹word› == ‹piece› || -n ‹word› ]]", "(( $(‹command›; echo 1) ))",
        "{ f№() { ‹list›; }; f№ ‹word›; }", "{ function f№ { ‹command›; ‹change›; ‹change›; }; f№; ‹command›; v=‹word› f№ ‹word›; }",
        "{ f№() ( ‹list› ) ‹redirect›; f№; }", "( trap «‹list›» EXIT; ‹change› )", "{ trap «‹command›» ERR; ‹list›; }", "trap «‹show›» EXIT",
        "{ ‹stub› <<E№\n‹inner› ' \" ‹inner›\nE№\n}", "{ ‹stub› <<-E№ <<'F№' ‹redirect›\n\t‹inner›\n\tE№\n$(no) `\nF№\n}", "{ ‹command› # ' ) $(no\n}",
    ]),
    ("wrapped", &[], &[
        "eval «‹list›»", "eval ok «‹word›»", "bash -c «‹list›»", "v=‹word› bash -c «‹show›» zero ‹word›", "sh -c 'ok \"$1\" $v >.o' zero ‹word›",
        "‹wrapper› ok ‹word›", "‹wrapper› ‹wrapper› no ‹word›", "‹wrapper› bash -c «‹show›»", "command ok ‹word›", "builtin eval «‹command›»",
        "( exec ok ‹word› )", "{ c=ok; $c ‹word›; }", "echo p q | xargs ok ‹word›", "bash <<<«‹list›»",
    ]),
    ("wrapper", &["env", "env v=z", "env -u v", "nice", "nice -n 1", "nohup"], &[]),
    ("redirect", &[">‹target›", "> ‹target›", ">>‹target›", "2>‹target›", "&>‹target›", ">|‹target›", "<>‹target›", "{fd}>‹target›", "2>&1", ">&2", "<x1.txt", "<missing", "<<<‹word›"], &["< <(‹list›)", "> >(‹list›)"]),
    ("target", &[".o", ".o№", "d/.o", "~/.o", "\"$PWD/.o\"", "\"$t\"", "$t", ".o\"$v\"", ".o‹piece›"], &[]),
    ("word", &["‹piece›", "‹piece›", "‹piece›‹piece›", "\"‹inner›\"", "~", "~/z", "k=~"], &["‹piece›‹piece›‹piece›", "\"‹inner› ‹inner›\"‹piece›"]),
    ("piece", &[
        "p", "z", "-y", "''", "'s  t'", "\"\"", "\\ ", "\\$v", "'$(no)'", "\\'", "'\"'", "a#b", "é", "$'u\\tv\\''", "$\"l\"", "{b,c}", "{1..2}", "{,g}", "{h}",
        "{b,{c,$v}}", "x*.txt", "x?.txt", "[x]1.txt", "d/x*", "y*", "'x'*", "‹value›", "‹value›", "‹value›", "‹value›", "\"‹inner›\"",
    ], &["‹substitution›", "‹substitution›", "<(‹list›)"]),
    ("inner", &["p q", "\\\"", "\\\\", "\\$v", "\\z", "x*", "‹value›", "‹value›", "‹value›"], &["‹substitution›", "‹substitution›"]),
    ("value", &[
        "$v", "$v", "$w", "${v}", "$1", "$2", "$@", "$*", "${a[@]}", "${a[*]}", "${a[1]}", "$a", "${v:-z}", "${v:=z}", "${t:=.o3}", "${w:+z}", "${w#q}", "${w%.*}",
        "${v%'p'}", "${w/q/z}", "${#v}", "${@:2}", "$((1 + 2))", "$(pwd)", "$(echo $v)", "$(echo \"$w\")", "`echo p`",
    ], &[]),
    ("substitution", &[], &[
        "$( ‹list› )", "$( ‹list› )", "$( ‹change›; echo ‹word›)", "$(echo ‹word› ‹redirect›)", "`⟦‹list›⟧`", "${u:-‹substitution›}", "${v:+\"‹substitution›\"}",
        "${w#‹substitution›}", "${w/q/‹substitution›}", "$(( ${#u} + $(ok ‹word› >/dev/null; echo 1) ))", "$(case p in p) ‹command›;; esac)",
    ]),
];

/// The line of a seed.
pub fn line(seed: u64) -> String {
    let random = TestRng::from_seed(RngAlgorithm::ChaCha, &seed.to_le_bytes().repeat(4));
    Generator { random, numbers: 0, budget: 2 + seed % 6 }.form("line")
}

struct Generator {
    random: TestRng,
    numbers: usize,
    /// How many more recursive forms may be chosen where there is a choice.
    budget: u64,
}

impl Generator {
    fn form(&mut self, name: &str) -> String {
        let (_, plain, nesting) = GRAMMAR.iter().find(|(known, ..)| *known == name).unwrap();
        let nests = plain.is_empty()
            || !nesting.is_empty() && self.budget > 0 && self.random.next_u32().is_multiple_of(2);
        self.budget -= u64::from(nests && !plain.is_empty());
        let forms = if nests { nesting } else { plain };
        self.numbers += 1;
        let form =
            forms[self.random.next_u32() as usize % forms.len()].replace('№', &self.numbers.to_string());
        self.filled(&form)
    }

    /// `«...»` is quoted as one word, and `⟦...⟧` is escaped to stand between backticks.
    fn filled(&mut self, form: &str) -> String {
        let Some((at, open)) = form.char_indices().find(|(_, c)| "‹«⟦".contains(*c)) else {
            return form.into();
        };
        let (inside, rest) = form[at + open.len_utf8()..]
            .split_once(match open {
                '‹' => '›',
                '«' => '»',
                _ => '⟧',
            })
            .unwrap();
        let filling = match open {
            '‹' => self.form(inside),
            '«' => format!("'{}'", self.filled(inside).replace('\'', r"'\''")),
            _ => self.filled(inside).replace('\\', r"\\").replace('`', r"\`"),
        };
        format!("{}{filling}{}", &form[..at], self.filled(rest))
    }
}
