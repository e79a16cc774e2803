"""A real one-node SLURM with a pretend GPU, in a network namespace that has only loopback."""

import os
import shlex
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

PROGRAMS = ("ip", "munged", "mungekey", "slurmctld", "slurmd", "sbatch")

_SETTINGS = """\
ClusterName=corpusmill
SlurmctldHost={node}(127.0.0.1)
SlurmUser=root
AuthInfo=socket={folder}/munge.socket
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
ProctrackType=proctrack/linuxproc
MailProg=/bin/true
MinJobAge=3600
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_interval=1
GresTypes=gpu
NodeName={node} NodeAddr=127.0.0.1 CPUs=8 RealMemory=16000 Gres=gpu:pretend:1
PartitionName=short Nodes=ALL Default=YES
PartitionName=plain Nodes=ALL
PartitionName=accelerated Nodes=ALL
"""


class Cluster:
    def __init__(self, folder: Path):
        self.inside = ["ip", "netns", "exec", folder.name]
        path = f"{folder}/bin:{os.environ['PATH']}"
        self.environment = {**os.environ, "SLURM_CONF": f"{folder}/slurm.conf", "PATH": path}

    def run(self, *command, **options) -> subprocess.CompletedProcess:
        command = [*self.inside, *map(str, command)]
        return subprocess.run(
            command, env=self.environment, capture_output=True, text=True, **options
        )

    def jobs(self) -> list[dict[str, str]]:
        lines = self.run("scontrol", "--oneliner", "show", "jobs").stdout.splitlines()
        return [dict(f.split("=", 1) for f in line.split() if "=" in f) for line in lines]


@contextmanager
def one_node_cluster():
    with ExitStack() as stack:
        # munge wants a socket that all may reach, which pytest's own folders are not.
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="slurm-")))
        folder.chmod(0o755)
        _configure(folder)
        subprocess.run(["ip", "netns", "add", folder.name], check=True)
        stack.callback(subprocess.run, ["ip", "netns", "delete", folder.name])
        cluster = Cluster(folder)
        cluster.run("ip", "link", "set", "lo", "up", check=True)
        # The resolver ignores IPv4 while 127.0.0.1 is the only such address.
        cluster.run("ip", "address", "add", "127.0.0.2/8", "dev", "lo", check=True)
        cluster.run("mungekey", "--create", f"--keyfile={folder}/munge.key", check=True)
        files = (
            ("key-file", "key"),
            ("socket", "socket"),
            ("pid-file", "pid"),
            ("seed-file", "seed"),
        )
        munged = ["munged", "--foreground", *(f"--{o}={folder}/munge.{end}" for o, end in files)]
        log = stack.enter_context((folder / "daemons.log").open("w"))
        for command in (munged, ["slurmctld", "-D"], ["slurmd", "-D"]):
            daemon = subprocess.Popen(
                [*cluster.inside, *command], env=cluster.environment, stdout=log, stderr=log
            )
            stack.callback(daemon.wait)
            stack.callback(daemon.terminate)
            _wait_until(lambda: (folder / "munge.socket").exists(), folder)
        _wait_until(lambda: "idle" in cluster.run("sinfo").stdout, folder)
        yield cluster


def _configure(folder: Path) -> None:
    node = socket.gethostname().partition(".")[0]
    for name in ("state", "spool", "bin"):
        (folder / name).mkdir()
    (folder / "slurm.conf").write_text(_SETTINGS.format(node=node, folder=folder))
    (folder / "gres.conf").write_text("Name=gpu Type=pretend File=/dev/null\n")
    (folder / "cgroup.conf").write_text("CgroupPlugin=cgroup/v1\n")
    # Snakemake drops SLURM_CONF before it calls srun inside a job.
    srun = folder / "bin" / "srun"
    real = shlex.quote(shutil.which("srun"))
    srun.write_text(f'#!/bin/sh\nSLURM_CONF={folder}/slurm.conf exec {real} "$@"\n')
    srun.chmod(0o755)


def _wait_until(ready, folder: Path) -> None:
    deadline = time.monotonic() + 60
    while not ready():
        assert time.monotonic() < deadline, (folder / "daemons.log").read_text()
        time.sleep(0.2)
