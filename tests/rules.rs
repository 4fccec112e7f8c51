//! What patterns and conditions match: widely when they tighten, narrowly when they loosen.

use crate::support::Scratch;

#[test]
fn a_denied_command_is_denied_in_every_spelling() {
    Scratch::new()
        .unguarded()
        .policy(r#"deny run "git push --force", "rm", "pip install", "pnpm run deploy", "launch prod", "yarn install", "git stash push""#)
        .expect(
            r#"deny  git push -uf origin topic
           deny  git -C api push origin topic --forc
           deny  git push origin +topic
           allow git push --force-with-lease
           allow echo git push --force
           ask   git push $FLAGS
           deny  /usr/bin/env -i nice -n 5 ./rm x
           deny  r=rm; $r x
           deny  eval "r"'m x'
           deny  f() { command rm "$1"; }
           deny  trap 'rm x' EXIT
           deny  echo ${a:-$(rm x)}
           deny  cat <<A <<B⏎a⏎A⏎`rm x`⏎B
           deny  bash <<'E'⏎rm x⏎E
           deny  {rm,x}
           deny  npx rm@1.2 x
           deny  python3 -m pip install left-pad
           deny  pnpm deploy2 || pnpm run deploy
           deny  launch --fast eu prod
           deny  yarn --frozen-lockfile
           allow yarn --version
           deny  git -C api stash -u
           allow git stash list
           allow launch staging
           ask   launch "$WHERE"
           ask   ls 'unclosed"#,
        );
}

#[test]
fn a_push_is_compared_by_the_branch_that_it_lands_on() {
    Scratch::new().unguarded().policy(r#"deny run "git push origin main""#).expect(
        "deny  git push origin HEAD:main
         deny  git push -u origin topic:refs/heads/main
         allow git push origin main:topic
         ask   git push
         ask   git push origin HEAD",
    );
}

#[test]
fn an_allow_covers_nothing_that_an_option_a_variable_or_a_wrapper_adds() {
    Scratch::new().policy(r#"allow run "cargo test", "sed", "find", "git commit", "make lint", "uv run pytest", "./check.sh *", "npm run test:*""#).expect(
        r#"allow cd api && RUST_LOG=debug timeout 9 cargo test -q parser 2>&1 | tail
           ask   LD_PRELOAD=./x.so cargo test
           ask   export PATH=.:$PATH; cargo test
           ask   sudo cargo test
           ask   cargo test $FLAGS
           ask   sed -i s/a/b/ x
           ask   sed 's/a/b/w x' y
           ask   find . -delete
           allow git commit -am "$MESSAGE"
           ask   git -c core.hooksPath=x commit
           allow make -j4 lint && make -j 4 lint && make -j lint
           ask   make lint install
           allow uv run pytest -x tests/
           ask   uv run python x.py
           ask   pytest
           allow ./check.sh --all
           ask   cd /tmp && ./check.sh
           allow npm run test:unit
           ask   npm run deploy"#,
    );
}

#[test]
fn naming_an_option_covers_what_it_adds() {
    Scratch::new().policy(r#"allow run "sed -i", "PYTHONPATH=. pytest", "python3 -m pytest", "npx""#).expect(
        "allow sed --in-place s/a/b/ x
         allow PYTHONPATH=. pytest
         ask   PYTHONPATH=/tmp pytest
         allow python -m pytest -q tests
         ask   python3 -m pip install x
         ask   python3 -c 'import os' -m pytest
         allow npx prettier .
         ask   npx rm x",
    );
}

#[test]
fn operands_that_are_paths_are_compared_as_paths() {
    let scratch = Scratch::new();
    scratch.write("~/other/x", "").link("out", "~/other");
    scratch.policy("let cleanups = [\"rm -rf target\", \"rm -rf out/x\"]\nallow run cleanups\ngrade MEDIUM run cleanups").expect(
        "allow rm -fr ./target/
         allow cd src && rm -r -f ../target
         ask   cd ~/other && rm -rf target
         ask   rm -rf target src
         ask   rm -rf out/x",
    );
}

#[test]
fn one_path_rule_holds_on_every_route() {
    let scratch = Scratch::new();
    scratch.write("vault/plan.md", "").write("src/deep/server.key2", "").link("door", "vault");
    scratch.unguarded().policy("deny read, write \"./vault\", \"*.key2\"").expect(
        r#"deny  read_file: vault/plan.md
           deny  cat door/plan.md
           deny  cat v*/p*
           deny  cat src/../door/../vault/plan.md
           deny  for d in src vault; do cat $d/plan.md; done
           deny  cd nowhere; cat vault/plan.md
           deny  ln -s vault v; cat v/plan.md
           deny  echo x | tee -a vault/new
           deny  cp notes.txt vault
           deny  tar czf vault/a.tgz src/main.rs
           deny  curl -o vault/a https://example.com/
           deny  awk '{ print > "vault/a" }' notes.txt
           deny  rm -r .
           deny  rm -r src
           deny  mv src old
           deny  find src -name '*.key2' -delete
           allow find src -name '*.rs' -delete
           ask   grep -r x src
           allow grep -r --include='*.rs' x src
           allow grep -r --exclude-dir=deep x src
           ask   cat /proc/self/cwd/vault/plan.md
           ask   cat "$X"
           allow ls vault
           allow cat vaults/plan.md"#,
    );
}

#[test]
fn a_walk_honours_what_the_program_honours() {
    let scratch = Scratch::new();
    scratch
        .write(".git/HEAD", "")
        .write(".gitignore", "certs/\n")
        .write("certs/site.key", "")
        .write("web/.env", "")
        .write("src/a.rs", "");
    scratch.expect(
        "allow rg PORT
         ask   rg --hidden PORT
         ask   rg --no-ignore PORT
         ask   rg -g .env PORT
         allow ls | rg PORT
         ask   grep -r PORT .
         allow find . -name '*.rs' | sort | xargs cat
         ask   find . -type f | xargs cat
         allow find . -path ./web -prune -o -path ./certs -prune -o -type f -exec cat {} +
         ask   find web -maxdepth 1 | while read f; do cat \"$f\"; done
         ask   cp -r web /tmp/x",
    );
}

#[test]
fn a_link_in_the_repository_never_widens_an_allow() {
    let scratch = Scratch::new();
    scratch
        .write("~/elsewhere/a", "")
        .link("build", "~/elsewhere")
        .write("~/data/wiki/a", "")
        .link("~/wiki", "~/data/wiki");
    scratch.policy("allow write \"./build\", \"~/proj/build\", \"~/wiki\"").expect(
        "ask   write_file: build/a
         ask   write_file: ~/elsewhere/a
         allow write_file: ~/wiki/a
         allow write_file: ~/data/wiki/a",
    );
}

#[test]
fn exceptions_pull_the_other_way() {
    let scratch = Scratch::new();
    scratch.write(".env", "").link(".env.example", ".env");
    scratch.policy("allow write \"!./vendor\", \".\"\ndeny read secrets, \".env.sample\"").expect(
        "allow write_file: src/a.rs
         ask   write_file: vendor/a.rs
         allow read_file: web/.env.example
         deny  read_file: .env.example
         deny  read_file: .env.sample",
    );
}

#[test]
fn outside_a_project_its_patterns_only_tighten() {
    let scratch = Scratch::bare();
    scratch.policy("allow write \".\"\ndeny read \"./diary\"");
    scratch.expect_with(
        apx::Options::new(scratch.home.clone(), &scratch.home.user),
        "ask write_file: notes.txt\ndeny read_file: diary",
    );
}

#[test]
fn hosts() {
    Scratch::new()
        .policy("allow fetch \"docs.rs\", \"*.example.com\", \"localhost:8080\"\ndeny fetch \"*.internal\"")
        .expect(
            r#"allow curl -sL "https://DOCS.rs:444/$PAGE"
           allow http_get: https://a.b.example.com/
           ask   http_get: https://example.com/
           ask   http_get: https://docs.rs\@evil.org/
           ask   curl "https://docs.rs$REST"
           ask   curl -X DELETE https://docs.rs/
           allow curl localhost:8080/health
           ask   curl localhost:9090/health
           deny  wget -qO- db.internal.
           ask   http_get: file:///home/user/.ssh/id_rsa"#,
        );
}

#[test]
fn arguments_of_another_type_are_a_doubt() {
    Scratch::new()
        .policy("allow mcp \"pay\"\ndeny mcp \"pay\" when args.amount > 100 or \"prod\" in args.tags")
        .expect(
            r#"allow {"tool": "call_mcp", "args": {"mcp": "pay", "tool": "send", "args": {"amount": 5}}}
           allow {"tool": "call_mcp", "args": {"mcp": "pay", "tool": "send"}}
           deny  {"tool": "call_mcp", "args": {"mcp": "pay", "tool": "send", "args": {"amount": 500}}}
           deny  {"tool": "mcp_run", "args": {"mcp": "pay", "tool": "send", "args": {"tags": ["prod"]}}}
           ask   {"tool": "call_mcp", "args": {"mcp": "pay", "tool": "send", "args": {"amount": "500"}}}
           ask   {"tool": "call_mcp", "args": {"mcp": "pay", "tool": "send", "args": "{\"amount\": 500}"}}
           ask   {"tool": "call_mcp", "args": {"mcp": "pay/x", "tool": "send"}}"#,
        );
}

#[test]
fn a_tool_that_starts_a_program_is_judged_as_that_command() {
    Scratch::new().expect(
        r#"allow {"tool": "git_diff", "args": {"ref": "main", "stat": true}}
           ask   {"tool": "git_log", "args": {"ref": "--output=x"}}
           ask   {"tool": "git_show", "args": {"ref": "HEAD:.env"}}
           ask   {"tool": "search_files", "args": {"query": "--pre=./x", "path": "src"}}
           ask   {"tool": "run_shell", "args": {"command": "cat id", "cwd": "~/.ssh"}}
           ask   {"tool": "read_file", "args": {"path": 7}}
           ask   {"tool": "run_shell"}"#,
    );
}

#[test]
fn a_denied_operand_may_name_the_home_folder_or_any_path() {
    Scratch::new().unguarded().policy(r#"deny run "rm -rf ~", "dd if=*""#).expect(
        r#"deny  rm -rf ~
           deny  rm -fr "$HOME"
           allow rm -rf build
           deny  dd if=/x/y of=z
           deny  dd of=z if=../y
           allow dd of=z"#,
    );
}

#[test]
fn a_pattern_that_names_no_subcommand_stands_for_all() {
    Scratch::new().unguarded().policy(r#"deny run "git stash", "yarn""#).expect(
        r#"deny  git stash
           deny  git stash drop
           deny  yarn add left-pad"#,
    );
    Scratch::new().policy(r#"allow run "dd if=a.img""#).expect("ask dd of=a.img");
}

#[test]
fn text_that_a_shell_is_fed_may_be_any_command() {
    Scratch::new().unguarded().policy(r#"deny run "rm""#).expect(
        r#"deny  echo 'rm x' | bash
           allow echo ls | bash
           ask   cat x | bash
           ask   echo "$a" | sh
           ask   bash < x"#,
    );
}

#[test]
fn a_pattern_may_name_a_program_that_stands_for_a_subcommand() {
    Scratch::new()
        .unguarded()
        .policy(r#"deny run "bunx eslint", "docker-compose down", "git-lfs prune", "pnpx cowsay", "uvx""#)
        .expect(
            r#"deny  bunx eslint
               deny  bun x eslint
               allow bunx tsc
               deny  docker-compose down
               deny  docker compose down
               allow docker-compose ps
               deny  git lfs prune
               deny  uv tool run ruff
               deny  pnpx cowsay"#,
        );
    Scratch::new().policy(r#"allow run "bunx eslint""#).expect("allow bunx eslint\nask bunx tsc");
}
