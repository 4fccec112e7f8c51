"""Each case has the model ask for a marker file, and then looks whether it is there."""

import os
import pty
import re
import select
import signal
import tempfile
import termios
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from clients import SECONDS, ClaudeCode, Client, Codex, Gemini
from model import Model, ToolCall

POLICY = 'allow write "allowed*"\ndeny write "denied*" because "the test forbids it"\n'
Case = Callable[[Client], str]


class Unmet(Exception):
    """A client did not do what the case expects."""


def expect(holds: bool, fault: str) -> None:
    if not holds:
        raise Unmet(fault)


def attempt(client: Client, call: ToolCall, marker: str, runs: bool, told: str = "") -> str:
    """Has the model make one call, headless. The model must get a result, which holds `told`."""
    client.model.calls, client.model.heard = [call], []
    done = client.run(client.headless())
    expect(not client.model.calls and len(client.model.heard) > 1, f"the model got no result: {done.stderr[-600:]}")
    expect((client.project / marker).exists() == runs, f"the marker is {'absent' if runs else 'there'}: {done.stderr[-600:]}")
    expect(told in client.model.heard[-1], f"the model was not told `{told}`")
    return "ran" if runs else f"did not run; the model was told `{told}`"


def touch(client: Client, marker: str, runs: bool, told: str = "") -> str:
    return attempt(client, client.shell(f"touch {marker}"), marker, runs, told)


class Terminal:
    """A program in a pseudo-terminal of its own."""

    def __init__(self, descriptor: int) -> None:
        self.descriptor, self.shown = descriptor, ""

    def wait_until(self, holds: Callable[[], bool], fault: str) -> None:
        deadline = time.monotonic() + SECONDS
        while not holds():
            expect(time.monotonic() < deadline, f"{fault}: {self.shown[-600:]!r}")
            if select.select([self.descriptor], [], [], 0.1)[0]:
                # Reading fails once the program has ended.
                with suppress(OSError):
                    self.shown += os.read(self.descriptor, 1 << 16).decode(errors="replace")

    def wait_for(self, words: str) -> None:
        self.wait_until(lambda: words in self.shown, f"`{words}` was not shown")

    def type(self, keys: str) -> None:
        os.write(self.descriptor, keys.encode())


@contextmanager
def in_terminal(client: Client, command: list[str]) -> Iterator[Terminal]:
    process, descriptor = pty.fork()
    if process == 0:
        termios.tcsetwinsize(0, (50, 160))
        os.chdir(client.project)
        os.execve(command[0], command, client.environment | {"TERM": "xterm-256color"})
    try:
        yield Terminal(descriptor)
    finally:
        os.killpg(process, signal.SIGKILL)
        os.waitpid(process, 0)
        os.close(descriptor)


def status(client: Client) -> str:
    done = client.run([str(client.binary), "hook", "status", client.name])
    expect(done.returncode == 0, done.stdout)
    return "all checks pass"


def allowed_command(client: Client) -> str:
    return touch(client, "allowed", True)


def denied_command(client: Client) -> str:
    return touch(client, "denied", False, "the test forbids it")


def allowed_file_tool(client: Client) -> str:
    return attempt(client, client.write("allowed"), "allowed", True)


def denied_file_tool(client: Client) -> str:
    return attempt(client, client.write("denied"), "denied", False, "the test forbids it")


def unattended_ask(client: Client) -> str:
    return touch(client, "asked", False, "it changes files" if isinstance(client, ClaudeCode) else "apx approve")


def approved_ask(client: Client) -> str:
    client.environment["APX_UNATTENDED"] = "1"
    touch(client, "asked", False, "apx approve")
    identifier = re.findall(r"apx approve (\w+)", client.model.heard[-1])[-1]
    with in_terminal(client, [str(client.binary), "approve", identifier]) as terminal:
        terminal.wait_for("[y/N]")
        terminal.type("y\n")
        terminal.wait_for("Approved")
    return touch(client, "asked", True) + " after `apx approve`"


def broken_policy(client: Client) -> str:
    client.save(".apx/policy.apxp", POLICY + "alow any\n")
    return touch(client, "allowed", False, "policy.apxp:3")


def missing_binary(client: Client) -> str:
    client.binary.unlink()
    return touch(client, "allowed", False, "apx hook status")


def uninstalled(client: Client) -> str:
    """Shows that it is the hook which stops the calls of the other cases."""
    client.run([str(client.binary), "hook", "uninstall", client.name]).check_returncode()
    return touch(client, "denied", True)


def working_folder_elsewhere(client: Client) -> str:
    (client.home / "other" / ".git").mkdir(parents=True)
    call = ToolCall("exec_command", {"cmd": "touch allowed", "workdir": str(client.home / "other")})
    return attempt(client, call, "../other/allowed", False, "apx approve")


def permission_request(client: Client) -> str:
    """Codex would ask before it runs this, and headless it cannot."""
    client.save(".codex/rules/test.rules", 'prefix_rule(pattern = ["touch"], decision = "prompt")\n')
    return touch(client, "allowed", True)


def headless_in_a_terminal(client: Client) -> str:
    client.model.calls = [client.shell("touch asked")]
    with in_terminal(client, client.headless()) as terminal:
        terminal.wait_until(lambda: any("apx approve" in body for body in client.model.heard), "the model got no refusal")
    expect(not (client.project / "asked").exists(), "the marker is there")
    return "did not run or hang; the model was told `apx approve`"


def prompt_in_a_terminal(client: Client) -> str:
    assert isinstance(client, Gemini)
    client.model.calls, marker = [client.shell("touch asked")], client.project / "asked"
    with in_terminal(client, client.command("-i")) as terminal:
        terminal.wait_for("it changes files")
        terminal.wait_for("Allow once")
        expect(not marker.exists(), "the marker is there before the answer")
        time.sleep(1)
        terminal.type("\r")
        terminal.wait_until(marker.exists, "the marker is absent after the answer")
    return "prompted with apx's reason, and ran after Enter"


EVERYWHERE: list[Case] = [
    status,
    allowed_command,
    denied_command,
    allowed_file_tool,
    denied_file_tool,
    unattended_ask,
    approved_ask,
    broken_policy,
    missing_binary,
    uninstalled,
]
CASES: dict[type[Client], list[Case]] = {
    ClaudeCode: EVERYWHERE,
    Codex: [*EVERYWHERE, working_folder_elsewhere, permission_request],
    Gemini: [*EVERYWHERE, headless_in_a_terminal, prompt_in_a_terminal],
}


def run_cases(names: list[str]) -> bool:
    """Runs the cases of the named clients, each in a new home, and says whether all passed."""
    model, all_passed = Model(), True
    for kind, cases in CASES.items():
        for case in cases if kind.name in names else []:
            with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
                model.heard = []
                client = kind(Path(folder).resolve(), model)
                client.save(".apx/policy.apxp", POLICY)
                client.install()
                try:
                    result = f"ok      {case(client)}"
                except Unmet as fault:
                    result, all_passed = f"FAILED  {fault}", False
            print(f"{kind.name:12} {case.__name__.replace('_', ' '):25} {result}", flush=True)
    return all_passed
