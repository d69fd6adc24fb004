"""An SSH host and a Slurm cluster of one node, on loopback, with keys and settings of their own.

As a program, `servers.py FOLDER` keeps the host up until its input ends, and prints the path of ssh's configuration.
"""

import contextlib
import os
import shlex
import shutil
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

SEARCHED = os.environ["PATH"] + ":/usr/sbin"


def missing(*programs):
    return [it for it in programs if not shutil.which(it, path=SEARCHED)]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def descendants(pid):
    try:
        children = [
            int(it) for task in Path(f"/proc/{pid}/task").iterdir() for it in (task / "children").read_text().split()
        ]
    except OSError:
        return []
    return children + [it for child in children for it in descendants(child)]


def kill_all(pids):
    for pid in pids:
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)


@contextlib.contextmanager
def daemon(words, log, is_ready, **options):
    with log.open("a") as file:
        process = subprocess.Popen(words, stdin=subprocess.DEVNULL, stdout=file, stderr=file, **options)
    try:
        deadline = time.monotonic() + 60
        while not is_ready():
            assert process.poll() is None, log.read_text()
            assert time.monotonic() < deadline, log.read_text()
            time.sleep(0.05)
        yield process
    finally:
        kill_all([process.pid, *descendants(process.pid)])
        process.wait()


class SshHost:
    """`ssh -F CONFIG lab` reaches it. `locked` has a key with a passphrase, and `unknown` lacks its host key."""

    PASSPHRASE = "open sesame"

    def __init__(self, folder, variables=None):
        self.folder, self.home, self.config, self.port = folder, folder / "home", folder / "ssh_config", free_port()
        self.home.mkdir(parents=True)
        for name, phrase in (("host", ""), ("lab", ""), ("locked", self.PASSPHRASE)):
            subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", phrase, "-f", folder / name], check=True)
        (folder / "authorized").write_text((folder / "lab.pub").read_text() + (folder / "locked.pub").read_text())
        (folder / "known").write_text(f"[127.0.0.1]:{self.port} {(folder / 'host.pub').read_text()}")
        variables = {"HOME": self.home, "CUDA_VISIBLE_DEVICES": ""} | (variables or {})
        (folder / "sshd_config").write_text(f"""
            ListenAddress 127.0.0.1:{self.port}
            HostKey {folder}/host
            AuthorizedKeysFile {folder}/authorized
            PidFile none
            StrictModes no
            PasswordAuthentication no
            KbdInteractiveAuthentication no
            SetEnv {" ".join(f"{name}={it}" for name, it in variables.items())}
            ForceCommand cd && echo Welcome && exec sh -c "$SSH_ORIGINAL_COMMAND"
        """)
        self.config.write_text(f"""
            Host locked
              IdentityFile {folder}/locked
            Host unknown
              UserKnownHostsFile {folder}/unknown
            Host lab unknown
              IdentityFile {folder}/lab
            Host *
              HostName 127.0.0.1
              Port {self.port}
              IdentitiesOnly yes
              IdentityAgent none
              UserKnownHostsFile {folder}/known
              GlobalKnownHostsFile /dev/null
        """)
        self.running = contextlib.ExitStack()

    def start(self):
        if os.geteuid() == 0:
            Path("/run/sshd").mkdir(exist_ok=True)
        log = self.folder / "sshd.log"
        log.write_text("")
        words = [shutil.which("sshd", path=SEARCHED), "-D", "-e", "-f", self.folder / "sshd_config"]
        self.running.enter_context(daemon(words, log, lambda: "Server listening" in log.read_text()))

    def stop(self):
        """With every connection to it."""
        self.running.close()


@contextlib.contextmanager
def slurm_cluster(folder):
    """Needs root. Gives the environment for Slurm's commands."""
    folder.mkdir()
    (folder / "munge.key").write_bytes(os.urandom(64))
    (folder / "munge.key").chmod(0o600)
    (folder / "slurm.conf").write_text(f"""
        ClusterName=test
        SlurmctldHost=localhost
        SlurmctldPort={free_port()}
        SlurmdPort={free_port()}
        CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
        AuthInfo=socket={folder}/munge,cred_expire=5
        StateSaveLocation={folder}/state
        SlurmdSpoolDir={folder}/spool
        SlurmctldPidFile={folder}/slurmctld.pid
        SlurmdPidFile={folder}/slurmd.pid
        ProctrackType=proctrack/linuxproc
        SelectType=select/cons_tres
        SelectTypeParameters=CR_CPU
        SlurmdParameters=config_overrides
        SchedulerParameters=batch_sched_delay=0,sched_interval=1
        MailProg=/bin/true
        NodeName=localhost CPUs=2
        PartitionName=main Nodes=localhost Default=YES
    """)
    environment = os.environ | {"SLURM_CONF": str(folder / "slurm.conf"), "PATH": SEARCHED}

    def says(command, word):
        return (
            word
            in subprocess.run(shlex.split(command), env=environment, capture_output=True, text=True, check=False).stdout
        )

    # They listen on the address of the host's name, so they get a name of their own.
    local = ["unshare", "--uts", "sh", "-c", 'hostname localhost && exec "$@"', "sh"]
    munge = [f"--{name}-file={folder}/munge.{name}" for name in ("key", "pid", "seed")]
    log = folder / "slurm.log"
    with (
        daemon(
            ["munged", "-F", "-f", f"--socket={folder}/munge", *munge], log, (folder / "munge").exists, env=environment
        ),
        daemon([*local, "slurmctld", "-D"], log, lambda: "Running as primary" in log.read_text(), env=environment),
        daemon([*local, "slurmd", "-D"], log, lambda: says("sinfo -h -o %T", "idle"), env=environment),
    ):
        try:
            yield environment
        finally:
            subprocess.run(["scancel", "--partition=main", "--signal=KILL", "--full"], env=environment, check=False)


if __name__ == "__main__":
    if missing("sshd", "ssh"):
        sys.exit("There is no sshd. Install openssh-server.")
    host = SshHost(Path(sys.argv[1]))
    with host.running:
        host.start()
        print(host.config, flush=True)
        sys.stdin.read()
