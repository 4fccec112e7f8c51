//! What `diff` proves is true of the evaluator, and it settles nearly every real change.

use apx::action::{Call, EmptyDisk, Grade, Place};
use apx::analysis::diff::{Direction, diff};
use apx::eval::{CardRequest, Evaluator, ModeOrigin, ModeSources, Settings, Site, Standing};
use apx::policy::{Policy, STARTERS, Verdict};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed};

const PATHS: [&str; 12] =
    [".", "./a", "./a/b", "./a/*", "b", "*.pem", "./a/k.pem", "**/b", "~/c", "~", "/", ".env"];
const COMMANDS: [&str; 14] = [
    "git",
    "git push",
    "git push -f",
    "git push origin a",
    "git status",
    "rm",
    "rm -r",
    "rm a",
    "sudo",
    "sudo rm",
    "sudo git push",
    "cat",
    "make",
    "make a",
];
const CONDITIONS: [&str; 10] = [
    "agent == \"a\"",
    "mode == total",
    "mode != m",
    "args.n > 1",
    "args.n == 2",
    "args.n in [\"x\"]",
    "tool == \"run_shell\"",
    "tool in allowed_tools",
    "project == \"~/shop\"",
    "delete",
];
const LINES: &str = "git status|git push|git push -f origin a|git push origin a|git push origin +b|git push $x|git commit|git --help|\
    sudo git push origin a|sudo rm a|rm \"$x\"|cat \"$x\"|$x|echo 'a|make|make a|make b|LD_PRELOAD=x make a|kill 1|rm -r .|rm -r ~|\
    curl https://a.com|curl -d x https://b.a.com|curl \"$x\"|grep -r x --include=k.pem a|cat $API_TOKEN";

fn subject() -> impl Strategy<Value = String> {
    let effects = select(&["read", "write", "delete", "path", "read, write"][..]);
    let exception = select(&["", "", "", ", \"!./a/b\"", ", \"!*.pem\""][..]);
    let others = [
        "any",
        "write",
        "read",
        "exec",
        "read secrets",
        "fetch, send \"*.a.com\"",
        "fetch \"b.a.com:443\"",
        "mcp \"s\"",
        "mcp \"s/t*\"",
        "tool \"read_file\"",
        "tool \"*_file\"",
    ];
    prop_oneof![
        2 => (effects, select(&PATHS[..]), exception).prop_map(|(effect, path, but)| format!("{effect} \"{path}\"{but}")),
        2 => select(&COMMANDS[..]).prop_map(|command| format!("run \"{command}\"")),
        1 => select(others.to_vec()).prop_map(String::from),
    ]
}

/// A line in its pieces: what stands before the subject, the subject, its condition, and what closes the block.
fn line() -> impl Strategy<Value = [String; 4]> {
    let blocks = [
        "",
        "",
        "",
        "",
        "agent a {",
        "mode m {",
        "mode m { default",
        "mode total { default",
        "project \"~/shop\" {",
        "floor {",
    ];
    let outcomes = ["allow", "allow", "ask", "deny", "deny", "grade LOW", "grade MEDIUM", "grade HIGH"];
    let term = prop_oneof![subject(), select(&CONDITIONS[..]).prop_map(String::from)];
    let condition = proptest::option::weighted(0.35, (select(&["when", "unless"][..]), term));
    let rule = (select(blocks.to_vec()), select(outcomes.to_vec()), subject(), condition).prop_map(
        |(block, outcome, subject, condition)| {
            let (outcome, condition) = match (block, outcome, condition) {
                ("floor {", "ask" | "deny", condition) => (outcome, condition),
                ("floor {", ..) => (
                    "deny",
                    Some((
                        "when",
                        format!("risk >= {}", outcome.strip_prefix("grade ").unwrap_or("confirm_at")),
                    )),
                ),
                (.., condition) => (outcome, condition),
            };
            let condition = condition.map(|(word, term)| format!("{word} {term}")).unwrap_or_default();
            [format!("{block} {outcome}"), subject, condition, if block.is_empty() { "" } else { "}" }.into()]
        },
    );
    let heads = [
        "agent a { autonomy total",
        "agent a { autonomy m",
        "project \"~/shop\" { autonomy permiso",
        "project \"~\" { autonomy total",
        "strict mode m {",
    ];
    prop_oneof![9 => rule, 1 => select(heads.to_vec()).prop_map(|head| [head, "", "", "}"].map(String::from))]
}

fn policy(lines: &[[String; 4]]) -> Option<Policy> {
    let lines: Vec<String> = lines.iter().map(|line| line.join(" ")).collect();
    Policy::from_text("policy.apxp", &format!("mode m extends automatico {{}}\n{}", lines.join("\n"))).ok()
}

fn calls() -> Vec<Call> {
    let mut calls: Vec<Call> = LINES.split('|').map(Call::shell).collect();
    for path in
        ["a", "a/b", "a/b/k.pem", "a/k.pem", "a/c", "b", "c", "~/c", "~/c/b", "/etc/x", ".env", "a/.env"]
    {
        calls.extend(["read_file", "write_file"].map(|tool| Call::new(tool).arg("path", path)));
        calls.extend(
            ["rm {}", "rm -r {}", "mv {} z", "cat {}", "ls {}"]
                .map(|line| Call::shell(line.replace("{}", path))),
        );
    }
    calls.extend(["t", "u"].map(|tool| Call::new("call_mcp").arg("mcp", "s").arg("tool", tool)));
    calls.extend(
        ["https://b.a.com", "http://b.a.com", "b.a.com"].map(|url| Call::new("http_get").arg("url", url)),
    );
    calls
}

/// The verdict of every call on machines that the bits of `seeds` set up.
fn verdicts(policy: &Policy, calls: &[Call], seeds: &[u32]) -> Vec<Verdict> {
    let mut verdicts = Vec::new();
    for (at, seed) in seeds.iter().enumerate() {
        let pick = |shift: u32, choices: u32| ((seed >> shift) % choices) as usize;
        let project = ["/home/user/project", "/home/user/shop", "/srv/app", "/home/user"][pick(0, 4)].into();
        let site = Site::new(policy, Place { project, ..Place::imaginary() }, None, &EmptyDisk);
        let mode = at % policy.modes.len();
        let allowed_tools =
            ["run_shell", "read_file"][..pick(2, 3)].iter().map(|tool| (*tool).into()).collect();
        let settings = Settings {
            allowed_tools,
            risk_gate: pick(4, 2) == 0,
            confirm_at: Grade::ALL[pick(5, 4).min(2)],
            confirm_unknown: true,
        };
        let card = (pick(7, 4) == 0).then(|| CardRequest {
            autonomy: Some(pick(9, 3)),
            is_granted: pick(11, 2) == 0,
            ..CardRequest::default()
        });
        let sources = ModeSources {
            config: Some((mode, ModeOrigin::Default)),
            flag: (pick(12, 2) == 0).then_some(mode),
            settings,
            card,
        };
        let standing = Standing::new(policy, &site, ["a", "b"][pick(13, 2)], sources);
        let evaluator = Evaluator { policy, site: &site, standing: &standing, disk: &EmptyDisk };
        for call in calls {
            let number = [serde_json::Value::Null, 1.into(), 2.into(), "x".into()][pick(14, 4)].clone();
            let call = Call { graded: pick(16, 4) == 0, ..call.clone() }
                .arg("n", number)
                .arg("security_risk", ["", "", "MEDIUM", "HIGH"][pick(18, 4)]);
            verdicts.push(evaluator.judge(&call, &evaluator.read(&call)).verdict);
        }
    }
    verdicts
}

proptest! {
    #![proptest_config(Config { cases: 60, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

    #[test]
    fn no_verdict_moves_unreported(
        old in proptest::collection::vec(line(), 1..6),
        (other, at, mutation) in (line(), any::<Index>(), 0..6_usize),
        seeds in any::<[u32; 8]>(),
    ) {
        let (mut new, at) = (old.clone(), at.index(old.len()));
        match mutation {
            0 => new.push(other),
            1 | 2 => new[at][mutation].clone_from(&other[mutation]),
            3 | 4 => new.push([old[at][0].clone(), other[1].clone(), old[at][2].clone(), old[at][3].clone()]),
            _ => new[at] = [other[0].clone(), old[at][1].clone(), old[at][2].clone(), other[3].clone()],
        }
        let Some((old, new)) = policy(&old).zip(policy(&new)) else { return Ok(()) };
        let (found, calls) = (diff(&old, &new), calls());
        let is_open = |direction| found.undecided.iter().any(|open| open.direction == direction);
        let may_loosen = !found.wider.is_empty() || is_open(Direction::Wider);
        let may_tighten = !found.narrower.is_empty() || is_open(Direction::Narrower);
        let moves = verdicts(&old, &calls, &seeds).into_iter().zip(verdicts(&new, &calls, &seeds));
        for ((old, new), call) in moves.zip(calls.iter().cycle()) {
            prop_assert!(old == new || if old > new { may_loosen } else { may_tighten }, "{call:?} goes from {old} to {new}");
        }
    }
}

/// The texts that one changed statement makes of `text`.
fn one_line_changes(text: &str) -> Vec<String> {
    let policy = Policy::from_text("policy.apxp", text).unwrap();
    let mut changed = Vec::new();
    for at in policy.rules.iter().map(|rule| rule.at).filter(|at| policy.is_users(*at)) {
        let rule = policy.text(at);
        let (head, rest) = rule.split_at(rule.find(['"']).unwrap_or(rule.len()));
        let without_first = rest.split_once("\", \"").map(|(_, others)| format!("{head}\"{others}"));
        let unconditional = ["unless", "when"]
            .map(|word| rule.split_once(word).map(|(start, _)| start.trim_end().to_owned()));
        let verdicts = [
            rule.replacen("allow", "ask", 1),
            rule.replacen("allow", "deny", 1),
            rule.replacen("deny", "ask", 1),
        ];
        let versions = [String::new()]
            .into_iter()
            .chain(verdicts)
            .chain(without_first)
            .chain(unconditional.into_iter().flatten());
        changed.extend(
            versions
                .filter(|version| version != rule)
                .map(|version| [&text[..at.span.start], &version, &text[at.span.end..]].concat()),
        );
    }
    changed
}

#[test]
fn few_changes_to_the_starters_are_undecided() {
    let (mut all, mut undecided) = (0, Vec::new());
    for (_, text) in STARTERS {
        let old = Policy::from_text("old.apxp", text).unwrap();
        for new in one_line_changes(text).iter().filter_map(|new| Policy::from_text("new.apxp", new).ok()) {
            all += 1;
            undecided.extend(diff(&old, &new).undecided.into_iter().take(1));
        }
    }
    assert!(all > 100 && undecided.len() * 50 <= all, "{} of {all}: {undecided:#?}", undecided.len());
}
