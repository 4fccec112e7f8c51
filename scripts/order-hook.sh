#!/usr/bin/env bash
# Writes build/hook.ld anew from the functions that a hook runs on usual calls. The calls are judged, never run.
# Needs Linux and valgrind. An outdated list costs a little time and memory, and nothing else.
set -euo pipefail
cd "$(dirname "$0")/.."
export LC_ALL=C
built=${CARGO_TARGET_DIR:-$PWD/target/symbols}
CARGO_PROFILE_RELEASE_STRIP=false cargo build --release --target-dir "$built"
home=$(mktemp -d)
trap 'rm -r "$home"' EXIT
mkdir -p "$home"/{.apx,shop/{.git,src}}
touch "$home/shop/src/main.rs"

# Takes a client, its tool and that tool's input.
call() {
  printf '{"cwd": "%s", "tool_name": "%s", "tool_input": %s}' "$home/shop" "$2" "$3" |
    HOME=$home APX_HOME='' CLAUDE_PROJECT_DIR=$home/shop valgrind --quiet --tool=callgrind --demangle=no --compress-strings=no \
      --callgrind-out-file="$home/%p.calls" "$built/release/apx" hook "$1" | cat >/dev/null
}

calls() {
  local line
  for line in 'ls -la src/*.rs' 'git status --short && git log --oneline -5 | head' 'cd src; cat main.rs 2>&1 | wc -l' \
    "grep -rn 'a b' . --include=*.rs" "sed -n '1,9p' src/main.rs | awk '{print \$1}'" "find . -name '*.rs' | xargs wc -l" \
    "git add -A && git commit -m 'Tidy'" 'A=1 cargo test > /tmp/out' 'npm run build' 'rm -rf build' 'mv a b || mkdir -p b' \
    'curl -s https://example.com/a | jq .b' 'for f in a b; do echo \"$f $(pwd)\"; done' "python3 - <<'END'\\nprint(1)\\nEND"; do
    call claude-code Bash "{\"command\": \"$line\"}"
  done
  call claude-code Read '{"file_path": "src/main.rs"}'
  call claude-code Edit '{"file_path": "src/main.rs", "old_string": "a", "new_string": "b"}'
  call claude-code Grep '{"pattern": "a", "glob": "*.rs"}'
  call claude-code WebFetch '{"url": "https://docs.rs/pest"}'
  call claude-code mcp__tracker__search '{"scope": "all", "limit": 5}'
  call codex apply_patch '{"command": "*** Begin Patch\n*** Add File: a\n+b\n*** End Patch"}'
  call gemini run_shell_command '{"command": "ls"}'
}

calls
echo '{"port": 1, "projects": [], "super_agent": {"permission_mode": "automatico", "allowed_tools": ["a"]}}' >"$home/.apx/config.json"
cat >"$home/.apx/policy.apxp" <<'END'
use "starter:rust"
let checks = ["npm run build", "make check"]  # A comment.
allow run checks
allow mcp "tracker/search*" unless args.scope == "all" or args.limit > 9
allow fetch "*.rs"
deny read "~/private", "*.secret" because "it is mine"
grade MEDIUM delete "./build" when not agent in ["intern"]
agent reviewer { deny write, exec }
project "~/shop" { ask run "git push" }
mode plan extends automatico { deny write }
test "looking runs" { expect allow run_shell "ls" }
END
calls

{
  echo '/* Puts the functions that a hook runs side by side, so that it maps fewer pages. Written by scripts/order-hook.sh. */'
  echo 'SECTIONS { .text.hook : {'
  # valgrind hides the processor's own SHA instructions, and so the function that uses them.
  echo '*(.text .text.main .text*._ZN4sha26sha256*)'
  # The hashes in a name differ from build to build. What the most calls run comes first.
  for file in "$home"/*.calls; do
    sed -nE -e "s/'[0-9]+\$//" -e 's/17h[0-9a-f]{16}E.*/17h*/' -e 's/Cs[0-9A-Za-z]+_/Cs*_/g' -e 's/^fn=(_(ZN|R).*)/*(.text*.\1)/p' "$file" | sort -u
  done | sort | uniq -c | sort -s -k1,1nr | awk '{ print $2 }'
  echo '/* What it runs more rarely comes next. */'
  echo '*(.text*._ZN3apx4eval* .text*._ZN3apx6action* .text*._ZN3apx6policy* .text*._ZN3apx7machine* .text*._ZN12shuck_parser* .text*._R*)'
  echo '} } INSERT BEFORE .text;'
} >build/hook.ld
