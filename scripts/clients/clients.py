"""The three clients, each set up in a scratch home so that its own settings would let every call run."""

import json
import shutil
import subprocess
from abc import ABC, abstractmethod
from pathlib import Path

from model import Model, ToolCall

TARGET = Path(__file__).resolve().parents[2] / "target"
PACKAGES = TARGET / "clients" / "node_modules"
VERSIONS = ["@anthropic-ai/claude-code@2.1.358", "@openai/codex@0.177.4", "@google/gemini-cli@0.72.0"]
SECONDS = 90


class Client(ABC):
    """One client with apx's hook installed, under `root`."""

    name: str

    def __init__(self, root: Path, model: Model) -> None:
        self.model = model
        self.home, self.project = root / "home", root / "home" / "project"
        # The space and the quote must survive in the installed command.
        self.binary = root / "it's here" / "apx"
        for folder in (self.project, self.binary.parent, root / "tmp"):
            folder.mkdir(parents=True)
        shutil.copy(TARGET / "debug" / "apx", self.binary)
        node = Path(shutil.which("node") or "node").parent
        self.environment = {"HOME": str(self.home), "TMPDIR": str(root / "tmp"), "PATH": f"{node}:/usr/bin:/bin"}
        self.set_up()

    @abstractmethod
    def set_up(self) -> None:
        """Writes the client's settings, and points it at the model."""

    @abstractmethod
    def headless(self) -> list[str]:
        """The command of a run with nobody to ask."""

    @abstractmethod
    def shell(self, line: str) -> ToolCall:
        """The model's call of a shell line."""

    @abstractmethod
    def write(self, name: str) -> ToolCall:
        """The model's call that creates a file in the project."""

    def install(self, *flags: str) -> None:
        self.run([str(self.binary), "hook", "install", self.name, *flags]).check_returncode()

    def save(self, name: str, text: str) -> None:
        (self.home / name).parent.mkdir(parents=True, exist_ok=True)
        (self.home / name).write_text(text)

    def run(self, command: list[str]) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            command,
            cwd=self.project,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=SECONDS,
            start_new_session=True,
            check=False,
        )


class ClaudeCode(Client):
    name = "claude-code"

    def set_up(self) -> None:
        self.save(".claude/settings.json", json.dumps({"permissions": {"allow": ["Bash", "Write"]}}))
        self.environment |= {"ANTHROPIC_BASE_URL": self.model.url, "ANTHROPIC_API_KEY": "dummy"}
        quiet = ["CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "DISABLE_TELEMETRY", "DISABLE_ERROR_REPORTING", "DISABLE_AUTOUPDATER"]
        self.environment |= dict.fromkeys(quiet, "1")

    def headless(self) -> list[str]:
        program = next(PACKAGES.glob("@anthropic-ai/claude-code-*/claude"))
        return [str(program), "-p", "go", "--model", "claude-sonnet-4-5", "--permission-mode", "manual"]

    def shell(self, line: str) -> ToolCall:
        return ToolCall("Bash", {"command": line})

    def write(self, name: str) -> ToolCall:
        return ToolCall("Write", {"file_path": str(self.project / name), "content": "x\n"})


class Codex(Client):
    name = "codex"

    def set_up(self) -> None:
        self.program = str(next(PACKAGES.glob("@openai/codex-*/vendor/*/bin/codex")))
        self.environment["DUMMY_KEY"] = "dummy"
        settings = f"""\
model = "gpt-5.5"
model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
otel.metrics_exporter = "none"
features = {{ plugins = false, apps = false, daemon_auto_start = false, daemon_updates = false }}
model_providers.scripted = {{ name = "scripted", base_url = "{self.model.url}/v1", wire_api = "responses", env_key = "DUMMY_KEY" }}
"""
        self.save(".codex/config.toml", settings)

    def install(self, *flags: str) -> None:
        super().install(*flags)
        self.trust()

    def trust(self) -> None:
        """Does what a person does with `/hooks`, by the hashes that Codex itself gives."""
        requests = [
            {"id": 1, "method": "initialize", "params": {"clientInfo": {"name": "test", "version": "0"}}},
            {"method": "initialized"},
            {"id": 2, "method": "hooks/list", "params": {"cwds": [str(self.project)]}},
        ]
        pipe = subprocess.PIPE
        command = [self.program, "app-server"]
        with subprocess.Popen(command, cwd=self.project, env=self.environment, stdin=pipe, stdout=pipe, stderr=pipe, text=True) as server:
            assert server.stdin and server.stdout
            server.stdin.write("".join(json.dumps(request) + "\n" for request in requests))
            server.stdin.flush()
            listed = next(answer for answer in map(json.loads, server.stdout) if answer.get("id") == 2)
            server.kill()
        with (self.home / ".codex/config.toml").open("a") as settings:
            for hook in listed["result"]["data"][0]["hooks"]:
                settings.write(f'\n[hooks.state."{hook["key"]}"]\ntrusted_hash = "{hook["currentHash"]}"\n')

    def headless(self) -> list[str]:
        return [self.program, "exec", "--skip-git-repo-check", "-s", "danger-full-access", "go"]

    def shell(self, line: str) -> ToolCall:
        return ToolCall("exec_command", {"cmd": line})

    def write(self, name: str) -> ToolCall:
        return ToolCall("apply_patch", f"*** Begin Patch\n*** Add File: {name}\n+x\n*** End Patch\n")


class Gemini(Client):
    name = "gemini"

    def set_up(self) -> None:
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
            "telemetry": {"enabled": False},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        }
        self.save(".gemini/settings.json", "// Gemini CLI allows comments.\n" + json.dumps(settings))
        self.environment |= {"GOOGLE_GEMINI_BASE_URL": self.model.url, "GEMINI_API_KEY": "dummy"}
        self.environment |= dict.fromkeys(["GEMINI_CLI_TRUST_WORKSPACE", "GEMINI_CLI_NO_RELAUNCH"], "true")

    def command(self, prompt_flag: str) -> list[str]:
        program = PACKAGES / ".bin" / "gemini"
        return [str(program), prompt_flag, "go", "-m", "gemini-2.5-flash", "--approval-mode", "yolo"]

    def headless(self) -> list[str]:
        return self.command("-p")

    def shell(self, line: str) -> ToolCall:
        return ToolCall("run_shell_command", {"command": line})

    def write(self, name: str) -> ToolCall:
        return ToolCall("write_file", {"file_path": name, "content": "x\n"})
