"""Long calls show their progress, let other threads run, and stop on Ctrl-C with their work kept."""

import fcntl
import multiprocessing
import os
import pty
import signal
import subprocess
import sys
import termios
import threading
import time
from contextlib import contextmanager
from pathlib import Path

import ldp_welfare as lw
import pytest

# Hours of work, so a call that ignored Ctrl-C would never return.
ENDLESS = {"grid": {"d": 2**20, "epsilon": 1, "n": 1e15}, "patterns": "ties", "replicates": 1e7}


@contextmanager
def ctrl_c_when(is_due):
    """Another Python thread sends it, and can do so only if the call has released the interpreter's lock."""

    def send():
        while not is_due():
            time.sleep(0.02)
        os.kill(os.getpid(), signal.SIGINT)

    threading.Thread(target=send, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        yield


def stored(folder):
    try:
        return lw.status(folder).replicates[0]
    except (OSError, ValueError):
        return 0


def test_a_sweep_keeps_its_finished_work():
    with ctrl_c_when(lambda: stored("a") >= 30):
        lw.sweep(**ENDLESS, out="a")
    done = stored("a")
    time.sleep(0.3)
    assert stored("a") == done
    resumed, fresh = (lw.sweep(**ENDLESS | {"replicates": 40}, out=out) for out in "ab")
    assert resumed.reused > 0 and resumed.summary.equals(fresh.summary)


@pytest.mark.parametrize("kind", ["function", "program"])
def test_an_estimator_that_hangs_is_stopped(kind):
    def hang(batch):
        Path("started").touch()
        time.sleep(1e4)

    program = {"name": "external", "command": ["sh", "-c", "touch started; sleep 10000"]}
    with ctrl_c_when(Path("started").exists):
        lw.sweep(**ENDLESS, estimators=lw.external(hang) if kind == "function" else program)
    assert lw.sweep(**ENDLESS | {"replicates": 2}).drawn == 2


def test_a_wait_for_another_sweep_is_stopped(results, caplog):
    with open(results.folder / "store/lock") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        with ctrl_c_when(lambda: "waiting for it to end" in caplog.text):
            lw.sweep(**ENDLESS, out=results.folder)
    assert results.check().passed


def test_privatize_is_stopped_and_leaves_no_file(protocol, data):
    os.mkfifo("endless.csv")
    rows, sent = data.write_csv(include_header=False), threading.Event()

    def feed():
        try:
            with open("endless.csv", "w") as pipe:
                pipe.write("age,arm,well\n")
                while pipe.write(rows):
                    sent.set()
        except BrokenPipeError:
            pass

    threading.Thread(target=feed, daemon=True).start()
    with ctrl_c_when(sent.is_set):
        lw.privatize(protocol, "endless.csv", out="reports.csv")
    assert os.listdir() == ["endless.csv"]


def test_a_terminal_shows_progress():
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, 80))
    child = subprocess.Popen([sys.executable, "-c", f"import ldp_welfare as lw; lw.sweep(**{ENDLESS})"], stderr=theirs)
    os.close(theirs)
    shown = b""
    while b"simulating" not in shown or b"% " not in shown:
        shown += os.read(ours, 1000)
    child.send_signal(signal.SIGINT)
    assert child.wait() == -signal.SIGINT


def plan_size(d):
    return lw.plan(d=d, epsilon=1, rmse=0.05).n


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_process_can_call_too():
    here = [plan_size(4), plan_size(8)]
    with multiprocessing.get_context("fork").Pool(2) as pool:
        assert pool.map(plan_size, [4, 8]) == here
