"""Runs batches on a Slurm of one node, in a network of its own. Arguments: the program and harness.py's folder."""

import contextlib
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from harness import FOLDER, batch, contents_of, enter_namespaces, fresh, rows_of, run, skip, wait_until

SLURM = ["--executor", "slurm", "--slurm", "time=10", "--slurm-scene", "cpus-per-task=2"]


def start_slurm(folder):
    run("ip", "link", "set", "lo", "up", check=True)
    # Slurm resolves names only on a machine that has an address besides 127.0.0.1.
    run("ip", "address", "add", "127.0.0.2/8", "dev", "lo", check=True)
    folder.chmod(0o755)
    (folder / "key").write_bytes(os.urandom(64))
    (folder / "key").chmod(0o600)
    host = socket.gethostname().split(".")[0]
    settings = {
        "ClusterName": "test",
        "SlurmctldHost": f"{host}(127.0.0.1)",
        "SlurmUser": "root",
        "AuthInfo": f"socket={folder}/munge,cred_expire=5",
        "StateSaveLocation": folder / "state",
        "SlurmdSpoolDir": folder / "spool",
        "SlurmctldPidFile": folder / "slurmctld.pid",
        "SlurmdPidFile": folder / "slurmd.pid",
        "ProctrackType": "proctrack/linuxproc",
        "SelectType": "select/cons_tres",
        "SelectTypeParameters": "CR_CPU",
        "SchedulerParameters": "batch_sched_delay=0,sched_interval=1",
        "SlurmdParameters": "config_overrides",
        "NodeName": f"{host} NodeAddr=127.0.0.1 CPUs=4",
        "PartitionName": "all Nodes=ALL Default=YES",
    }
    (folder / "slurm.conf").write_text("".join(f"{name}={value}\n" for name, value in settings.items()))
    os.environ["SLURM_CONF"] = str(folder / "slurm.conf")
    files = {"key": "key", "pid": "munged.pid", "log": "munged.log", "seed": "seed"}
    munge = [f"--{kind}-file={folder / name}" for kind, name in files.items()]
    run("munged", "--force", f"--socket={folder}/munge", *munge, check=True)
    for daemon in ("slurmctld", "slurmd"):
        subprocess.Popen([daemon, "-D"], stdout=subprocess.DEVNULL, stderr=(FOLDER / f"{daemon}.log").open("w"))
    wait_until(lambda: run("sinfo", "--noheader", "--format=%T").stdout.strip() == "idle", 60)


def set_partition(state):
    run("scontrol", "update", "PartitionName=all", f"State={state}", check=True)


def wait_for_the_queue():
    set_partition("UP")
    wait_until(lambda: not run("squeue", "--noheader", check=True).stdout)


def events_of(out, name):
    return [line for line in map(json.loads, (out / "log.jsonl").read_text().splitlines()) if line["event"] == name]


class Slurm(unittest.TestCase):
    def setUp(self):
        self.out = fresh("slurm") / "it's 100%j $(touch x)"
        self.words = [FOLDER / "in", "-o", self.out]
        set_partition("DOWN")

    def test_queued_jobs_own_their_scenes_and_give_the_local_map(self):
        first = batch(*self.words, *SLURM)
        job = run("scontrol", "show", "job", f"{first['scenes_job']}_0").stdout
        self.assertIn("CPUs/Task=2", job)
        self.assertIn("TimeLimit=00:10:00", job)
        self.assertEqual(batch(*self.words, *SLURM)["region_job"], first["region_job"])
        local = batch(*self.words)
        self.assertEqual((local["counts"]["claimed"], local["region"]), (3, "left to another run"))
        wait_for_the_queue()
        self.assertEqual(contents_of(self.out), contents_of(FOLDER / "local"))
        self.assertEqual(len(events_of(self.out, "scene")), 3)
        self.assertEqual(batch(*self.words, *SLURM)["region"], "unchanged")
        self.assertEqual(len(events_of(self.out, "submitted")), 1)

    def test_a_cancelled_task_fails_alone_and_is_submitted_again(self):
        run("scancel", f"{batch(*self.words, *SLURM)['scenes_job']}_1", check=True)
        wait_for_the_queue()
        status = rows_of(self.out / "status.csv")
        self.assertEqual([row["status"] for row in status], ["unchanged", "failed", "unchanged"])
        self.assertIn("cancelled", status[1]["reason"])
        self.assertEqual(events_of(self.out, "end")[-1]["exit_code"], 3)
        self.assertTrue((self.out / "classes.tif").exists())
        self.assertEqual(batch(*self.words, *SLURM)["counts"]["claimed"], 1)
        wait_for_the_queue()
        self.assertEqual([row["status"] for row in rows_of(self.out / "scenes.csv")], ["mapped"] * 3)

    def test_claims_end_with_their_jobs(self):
        jobs = batch(*self.words, *SLURM)
        run("scancel", jobs["scenes_job"], jobs["region_job"], check=True)
        self.assertEqual(batch(*self.words)["counts"]["mapped"], 3)

    def test_a_requeued_task_carries_on(self):
        slow = ["--tta", "--overlap", "128", "--checkpoint", "0.05", "--threads", "1"]
        self.words[0] = FOLDER / "in/0"
        array = batch(*self.words, *SLURM, *slow)["scenes_job"]
        set_partition("UP")
        wait_until(lambda: list(self.out.glob(".batch/work/*/*/mark")))
        # So that it cannot finish first. Slurm sends SIGCONT before SIGTERM.
        for words in Path("/proc").glob("[0-9]*/cmdline"):
            with contextlib.suppress(OSError):
                if b"batch-scene" in words.read_bytes():
                    os.kill(int(words.parent.name), signal.SIGSTOP)
        run("scontrol", "requeue", f"{array}_0", check=True)
        wait_until(lambda: run("squeue", "--noheader", "--format=%T", "-j", array).stdout.strip() == "PENDING")
        run("scontrol", "update", f"JobId={array}_0", "StartTime=now", check=True)
        wait_for_the_queue()
        self.assertEqual(len(events_of(self.out, "resumed")), 1)
        batch(FOLDER / "in/0", *slow[:3], "-o", self.out.parent / "local")
        self.assertEqual(contents_of(self.out), contents_of(self.out.parent / "local"))

    def test_a_refusal_names_its_cause(self):
        self.assertIn("nowhere", batch(*self.words, *SLURM, "--slurm", "partition=nowhere", exit_code=1))


if __name__ == "__main__":
    if missing := [name for name in ("slurmctld", "slurmd", "sbatch", "munged", "ip") if not shutil.which(name)]:
        skip(f"{', '.join(missing)} not found. Install Debian's slurmctld, slurmd, slurm-client, munge and iproute2.")
    enter_namespaces("--net")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as state:
        start_slurm(Path(state))
        unittest.main(argv=sys.argv[:1])
