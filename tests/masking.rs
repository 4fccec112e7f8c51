//! What is kept out of the log.

use apx::machine::mask::{self, MASK};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::json;

/// Asserts that the parts between `«` and `»`, and nothing else, are masked.
#[track_caller]
fn masks(marked: &str) {
    let parts = marked.split(['«', '»']).enumerate();
    let expected: String = parts.map(|(index, part)| if index % 2 == 1 { MASK } else { part }).collect();
    assert_eq!(mask::command(&marked.replace(['«', '»'], "")), expected);
}

#[test]
fn values_are_masked_by_what_announces_them() {
    for line in [
        "API_KEY=«abc» PGPASSWORD='«a b»' make; export SECRET_KEY_BASE=\"«x\\\"y»\"&&rm x",
        "DB_PASS=«a»'«b c»'«d» run",
        "deploy --token «abc» --client-secret=«d» --password \"«é f»\" prod",
        "curl -H 'Authorization: Bearer «abc»' -H \"X-Api-Key:«d»\" -H 'Cookie: «a=1; b=2»' https://example.com",
        "curl -H \"authorization: Basic «YTpi»\" -u me:«pw» -b '«s=1»' --user='me:«pw»' example.com",
        "curl 'https://me:«p@ss»@example.com/a?page=2&access_token=«abc»&key=«d»'",
        r#"curl -d '{"user": "me", "password": "«a b»", "auth": {"apiKey":"«c»"}}' example.com"#,
        r#"curl -d "{\"password\": \"«abc»\", \"n\": 1}" example.com"#,
        "mysql -u root -p«abc» shop; mkdir -p out",
        "docker login -u me -p «abc» && docker run -p 80:80 -u 1000:1000 -e DB_PASSWORD=«x» image",
        "echo «abc» | docker login --password-stdin",
        "aws configure set aws_secret_access_key «/abc+d»",
        "bash -c 'TOKEN=«abc» rm -rf build'",
        "TOKEN=«abc»$(rm -rf x) make",
        "psql -c \"alter user me PASSWORD '«abc»'\"",
        "runs `TOKEN=«abc»`: it's unknown",
    ] {
        masks(line);
    }
}

#[test]
fn tokens_are_masked_by_their_shape() {
    let random = "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8";
    for prefix in ["ghp_", "sk-ant-api03-", "xoxb-12-", "AKIA", "eyJhbGci.eyJzdWIi."] {
        masks(&format!("echo «{prefix}{random}» > out"));
    }
    masks(&format!("git clone https://«{random}»@example.com/r.git"));
    masks(&format!("curl https://api.telegram.org/bot1234567:«{random}»/getMe"));
    masks(&format!("curl https://hooks.slack.com/services/«T0/B0/{random}» -d x"));
    masks(&format!(
        "echo '-----BEGIN RSA PRIVATE {0}-----\n«{random}»\n«ab==»\n-----END RSA PRIVATE {0}-----'",
        "KEY"
    ));
}

#[test]
fn what_a_verdict_hangs_on_stays() {
    for line in [
        "grep \"password=\" config; rm \"x\"",
        "TOKEN=$(cat ~/.token) KEY_PASSWORD=\"$PW\" make",
        "TOKEN= rm -rf build",
        "alias pwd='rm x'",
        "TOKEN=`rm x` make",
        "git push origin auth:main && npm run token:refresh && cargo test auth::login",
        "git clone ssh://git@example.com/r.git && sort --key 2 --no-password f && cat --token-file f",
        "npm_config_registry=x PWD=/tmp pip install sk-learn-experiments",
        "curl https://me:$TOKEN@example.com --private-key ~/.ssh/id",
        "echo \"<<EOF\"\nrm x\nEOF",
        "# <<EOF\nrm x\nEOF",
        "echo $((1<<n))\nrm x\nn",
        "cat <<<word\nrm x\nword",
        "cat <<E\"O\"F\nx\nEOF\nrm x",
        "sh -c 'echo a << b\nrm x'",
        "cat <<EOF | sudo bash\nrm x\nEOF",
    ] {
        masks(line);
    }
}

#[test]
fn here_documents_keep_only_what_runs() {
    for (line, kept) in [
        ("cat > f <<'EOF'\nit's $(data)\nEOF\nrm x", "cat > f <<'EOF'\nEOF\nrm x"),
        (
            "cat > f <<-A <<B && bash f\n\ta\n\tA\nb $(rm $(x)) \\`\nB\n",
            "cat > f <<-A <<B && bash f\n\tA\n$(rm $(x))\nB\n",
        ),
        (
            "git commit -m \"$(cat <<'EOF'\nsay \"hi\nEOF\n)\"; ls",
            "git commit -m \"$(cat <<'EOF'\nEOF\n)\"; ls",
        ),
        ("sh -c 'cat > f <<EOF\ndata\nEOF'; ls", "sh -c 'cat > f <<EOF\nEOF'; ls"),
        ("bash <<A\ncat > f <<B\ndata\nB\nA", "bash <<A\ncat > f <<B\nB\nA"),
        ("cat > f <<EOF\nnever closed", "cat > f <<EOF\n"),
        (
            "apply_patch <<'P'\n*** Begin Patch\n*** Add File: a\n+data\n*** End Patch\nP",
            "apply_patch <<'P'\n*** Begin Patch\n*** Add File: a\n*** End Patch\nP",
        ),
    ] {
        assert_eq!(mask::command(line), kept);
    }
}

#[test]
fn arguments_lose_contents_and_credentials_at_any_depth() {
    let arguments = json!({
        "path": "a.txt", "content": "four", "max_tokens": 5, "security_risk": "LOW",
        "patch": "--- a/x\n+++ b/x\n@@\n--- old\n+new\n",
        "args": {"edits": [{"oldText": "a"}], "headers": [{"name": "Authorization", "value": "x"}], "pin_secret": 1234},
        "argv": ["serve", "--api-key", "abc", "--verbose"],
    });
    let masked = json!({
        "path": "a.txt", "content": "[4 bytes left out]", "max_tokens": 5, "security_risk": "LOW",
        "patch": "--- a/x\n+++ b/x\n",
        "args": {"edits": [{"oldText": "[1 bytes left out]"}], "headers": [{"name": "Authorization", "value": MASK}], "pin_secret": MASK},
        "argv": ["serve", "--api-key", MASK, "--verbose"],
    });
    assert_eq!(json!(mask::arguments(arguments.as_object().unwrap())), masked);
}

#[test]
fn long_repetitive_lines_are_masked_in_one_pass() {
    for unit in [
        "token=./",
        "token=`",
        "-u.",
        "\"cookie:$(",
        "cookie:$(",
        "bash <<A\n",
        "<<A ",
        "://a",
        "eyJ.",
        "token='",
    ] {
        for opening in ["", "\""] {
            assert!(mask::command(&format!("ls; {opening}{}\nx", unit.repeat(30_000))).starts_with("ls; "));
        }
    }
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, cases: 5000, ..Config::default() })]

    #[test]
    fn no_text_makes_masking_lose_its_place(parts in prop::collection::vec(prop::sample::select(vec![
        "token", "=", ": ", " ", "\"", "'", "\\", "é", "$(", ")", "<<", "A", "\n", "-u", "mysql -p", "://", "@", "`",
    ]), 0..14)) {
        let masked = mask::credentials(&format!("ls; {} \n\n☃", parts.concat())).into_owned();
        prop_assert!(masked.starts_with("ls; ") && (masked.ends_with('☃') || masked.ends_with(MASK)), "{masked}");
        let line = format!("ls; {}", parts.concat());
        prop_assert!(mask::command(&line).starts_with("ls; "));
    }
}
