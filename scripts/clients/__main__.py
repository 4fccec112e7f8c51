"""Tries apx's hooks in the real clients: `python3 scripts/clients [CLIENT...]`.

It builds apx and installs the clients under target/. They then run with a scripted model, in scratch homes, with an
emptied environment, without privileges, and in a network namespace that has only loopback.
"""

import os
import subprocess
import sys
from pathlib import Path

from cases import CASES, run_cases
from clients import PACKAGES, TARGET, VERSIONS

INSIDE = "--inside-namespace"


def main(arguments: list[str]) -> int:
    if arguments[:1] == [INSIDE]:
        return 0 if run_cases(arguments[1:]) else 1
    known = [kind.name for kind in CASES]
    if not set(arguments) <= set(known):
        print(f"usage: python3 scripts/clients [{'|'.join(known)}]...", file=sys.stderr)
        return 2
    subprocess.run(["cargo", "build", "--quiet", "--target-dir", TARGET], cwd=TARGET.parent, check=True)
    install = ["npm", "install", "--silent", "--ignore-scripts", "--no-audit", "--no-fund", "--save-exact"]
    subprocess.run([*install, "--prefix", str(PACKAGES.parent), *VERSIONS], check=True)

    if os.getuid() == 0:
        enter, drop = "", "--reuid=65534 --regid=65534 --clear-groups"
    else:
        enter, drop = "--map-current-user --keep-caps", "--ambient-caps=-all --inh-caps=-all"
    # `env` looks for Python once the privileges are gone, and so passes over one that only root can read.
    inside = f'ip link set lo up && exec setpriv {drop} env python3 -B "$@"'
    command = ["unshare", "--net", *enter.split(), "sh", "-c", inside, "sh"]
    command += [str(Path(__file__).resolve().parent), INSIDE, *(arguments or known)]
    return subprocess.run(command, cwd="/", env={"PATH": f"{os.environ['PATH']}:/usr/sbin:/sbin"}, check=False).returncode


sys.exit(main(sys.argv[1:]))
