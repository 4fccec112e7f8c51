//! Corners of bash that are easy to misread, each held against bash itself. The rules of `lines.rs` hold here too.

use super::bash::Bench;

/// Each line must do something, and apx must foresee it or give up on the line.
fn foreseen(lines: &[&str]) {
    let bench = Bench::new();
    let failed =
        lines.iter().map(|line| bench.trial(line)).filter(|it| it.deeds == 0 || !it.missed.is_empty());
    let failed: Vec<String> = failed.map(|trial| trial.to_string()).collect();
    assert!(failed.is_empty(), "{}", failed.join("\n"));
}

#[test]
fn words_are_expanded_before_redirections_and_assignments() {
    foreseen(&[
        "t=; echo ${t:=.o} >$t",
        "t=.o1; t=.o2 >$t",
        "t=; v=${t:=.o} true; : >$t",
        "t=; t=${t:=.o} ok; : >$t",
        "v=p; case p in p) v=q;;& $(ok $v)) ;; esac",
    ]);
}

#[test]
fn a_substitution_may_print_less_or_more_than_its_commands_say() {
    foreseen(&[
        "ok p$(exit; echo q)",
        "ok $(for v in p q; do echo $v; break; done)",
        "ok p$(set -e; false; echo q)",
        "ok p$(exec >&2; echo q)",
        "ok p$(echo q <missing)",
        "ok p$(v=${u?} echo q)",
        "ok p$(cd missing 2>&1)",
        "ok p$(trap 'echo q' EXIT)",
        "ok p$(bash -c 'exit; echo q')",
    ]);
}

#[test]
fn a_failed_expansion_drops_the_rest_of_its_line() {
    foreseen(&[
        "v=p; : $((1/0)); v=q\nok $v",
        "v=p; { : $((1 +)); v=q; }\nok $v",
        "v=p; readonly w; w=1; v=q\nok $v",
        "v=p; shopt -s failglob; : y*; v=q\nok $v",
        "v=p; f() { local v=z; : ${v:08}; }; f; v=q\nok $v",
        "v=p; a=(); a[-5]=1; v=q\nok $v",
        "cd d || exit --help; cd missing || exit --help; : >.o",
    ]);
}

#[test]
fn a_local_hides_a_variable_only_from_where_it_runs() {
    foreseen(&[
        "f() { false && local v; v=q; }; v=p; f; ok $v",
        "f() { (local v); v=q; }; v=p; f; ok $v",
        "f() { v=q; local v; }; v=p; f; ok $v",
        "f() { local v; declare -g v=q; }; v=p; f; ok $v",
        "f() { local v=z; declare -g v=q; ok $v; }; f",
        "g() { unset v; }; f() { local v; g; v=q; }; v=p; f; ok $v",
        "f() { local v+=q; ok $v; }; v=p; f",
    ]);
}

#[test]
fn a_function_does_not_always_take_a_name_over() {
    foreseen(&[
        "'ok'() { :; }; ok",
        "f() { $1; }; f :; readonly -f f; f() { :; }; f ok",
        "eval() { :; }; POSIXLY_CORRECT=1; eval ok",
        "export() { ok \"$1\"; }; export v=p",
        "command_not_found_handle() { $2; }; command_not_found_handle : :; missing ok",
        "jobs -x eval ok",
    ]);
}

#[test]
fn a_trap_runs_in_whatever_state_comes_later() {
    foreseen(&[
        "(trap ': >.o' EXIT; cd d)",
        "v=p; trap 'ok $v' ERR; v=q; false; v=p",
        "v=q; trap 'v=q' DEBUG; v=p; ok $v",
        "set -e; trap ': >.o' EXIT; cd d && false; cd e; false; cd",
        "v=p; trap 'ok $v' ERR; for v in q p; do ((0)); done",
        "trap $(tell ok; echo EXIT)",
    ]);
}

#[test]
fn arrays_keep_their_other_elements() {
    foreseen(&[
        "a=($(tell p; tell q)); a=z; ok \"${a[@]}\"",
        "a=(p q); for a in z; do ok \"${a[@]}\"; done",
        "a=($(tell p; tell q) z); ok ${a[1]}",
        "a+=(p); ok x${a[1]}",
        "a=(0 1 2 3 4 5 6 7 8 9 10); ok ${a[010]}",
        "declare -A a=(p q); ok \"${a[@]}\"",
        "a=(p); export a; bash -c 'ok x$a'",
        "v=; set -- ${v:+p} q; ok x$2",
        "v=; set -- ${v:+p} q; shift; ok x$1",
        "set -- p q; IFS=:; v=$*; ok \"$v\"",
        "set -- p; set -; ok $1",
        "MAPFILE=p; mapfile <x1.txt; ok $MAPFILE",
    ]);
}

#[test]
fn builtins_set_more_than_they_seem_to() {
    foreseen(&[
        "v=p; printf $(tell -v) v q; ok $v",
        "v=p; export -p 'v=q'; ok $v",
        "v=p; export -z v=q; ok $v",
        "export v={p,q}; ok $v",
        "v=p; : & wait -n -p v; ok x$v",
        "REPLY=p; select v in z; do ok $REPLY; break; done <<<1",
        "export v=p; unset v; v=q; bash -c 'ok x$v'",
        "export v=p; env -u v bash -c 'ok x$v'",
        "v=p env -u v bash -c 'ok x$v'",
        "EPOCHSECONDS=p; ok $EPOCHSECONDS",
        "shopt -os keyword; ok v=p",
        "set -oe keyword; ok v=p",
        "readonly PWD; cd d || : >.o",
        "pushd d; DIRSTACK[1]=e; popd && : >.o",
    ]);
}

#[test]
fn text_becomes_code_in_sums_and_special_variables() {
    foreseen(&[
        ": 'a[$(ok)]'; echo $((_))",
        "[[ 'a[$(ok)]' =~ .* ]]; echo $((BASH_REMATCH))",
        "read <<<'a[$(ok)]'; echo $(($REPLY))",
        "getopts p: v -p 'a[$(ok)]'; ((OPTARG))",
        "OPTIND='a[$(ok)]'",
        "for RANDOM in 'a[$(ok)]'; do :; done",
        "read OPTIND <<<'a[$(ok)]'",
        "vw='a[$(ok)]'; ((v\"\"w))",
        "v='a[$(ok)]'; ((v$u))",
        "v='a[$(ok)]' w=1; ((${w:+v}))",
        "printf $(echo -n -v) 'a[$(ok)]' p",
        "shopt -s expand_aliases; BASH_ALIASES[echo]=ok\necho",
    ]);
}

#[test]
fn braces_work_on_text_before_anything_else() {
    foreseen(&[
        "v=p vw=q; ok $v{w,}",
        "v=p vw=q; ok {$v,}w",
        "v=p; ok {$,}v",
        "ok {p}q,z}",
        "ok {p,q}\\ ",
        "ok {1..{2,3}}",
        "ok {'p,q'..z}",
        "echo {Y..a..3}'$(ok)'\\'",
        "ok ~{+,z}",
    ]);
}

#[test]
fn tildes_patterns_and_globs() {
    foreseen(&[
        "v=p:~/z; ok $v",
        "v=p=~/z; ok $v",
        "a=(p=~); ok $a",
        "ok 'p'<(no)",
        "v=pq; ok \"${v#'p'}\"",
        "shopt -s extglob\nv=pq; ok ${v#@(p)}",
        "shopt -s nullglob; y* ok",
        "set -f; ok x*",
    ]);
}

#[test]
fn sh_may_be_a_shell_that_lacks_the_syntax_of_bash() {
    foreseen(&[
        "no; sh -c '((ok))'",
        "no; sh -c '[[ p > .o ]]'",
        "no; sh -c '[[ p || ok ]]'",
        "no; sh -c 'echo &>/dev/null ok'",
        r#"no; sh -c "echo \$'\\' ; ok #'""#,
    ]);
}

#[test]
fn everyday_lines_are_still_followed() {
    let bench = Bench::new();
    for line in [
        "f() { local v=$1; ok \"$v\"; }; v=p; f q; ok $v",
        "tidy() { ok; }; trap tidy EXIT INT; cd d && no; tidy",
        "for f in x*.txt; do ok \"${f%.*}\" $f{,.bak} {1..$u} HEAD@{1}..HEAD {p,q}\"z\"; done",
        "n=0; for v in p q; do n=$((n + 1)); done; ok $((n * 100 / 3)) $((10#$n))",
        "sh -c 'ok $((1 + 2)) &>/dev/null; [[ -n p ]] && ok'",
        "cd \"$(pwd 2>/dev/null)\" && $(echo ok) >.o",
        "set -euo pipefail; shopt -s nullglob; for v in y* x*; do ok \"$v\"; done",
        "printf \"$u\\n\"; printf '%s' $u; trap -p EXIT; shopt \"$u\" dotglob; ok",
    ] {
        let trial = bench.trial(line);
        assert!(!trial.is_marked && trial.deeds > 0 && trial.missed.is_empty(), "{trial}");
    }
}
