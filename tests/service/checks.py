"""A service's life from installation to purge. `run` starts this in a throw-away machine."""

import ctypes
import json
import os
import socket
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any
from urllib.request import urlopen

Event = dict[str, Any]

PACKAGE = "/srv/test/odonto.deb"
UNIT = "/usr/lib/systemd/system/odonto.service"
CONFIG = Path("/etc/odonto/odonto.toml")
JOURNAL = Path("/var/lib/odonto/journal")
MEMBER = "setpriv --reuid=nobody --regid=nogroup --groups=odonto"
OUTSIDER = "setpriv --reuid=nobody --regid=nogroup --clear-groups"
FIX = b"$GPRMC,123519,A,4807.038,N,01131.000,E,022.4,084.4,230394,003.1,W*6A\r\n"
# The daemon stops feeding the watchdog 5 s after a hang, and systemd then waits 10 s.
WATCHDOG_S = 15
PATIENCE_S = 60


def shell(command: str) -> str:
    return subprocess.check_output(command, shell=True, text=True, timeout=PATIENCE_S)


def refusal(command: str) -> str:
    """The standard error of a command that must fail."""
    outcome = subprocess.run(command, shell=True, text=True, capture_output=True, check=False)
    assert outcome.returncode != 0, f"{command} succeeded"
    return outcome.stderr


def wait_until(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + PATIENCE_S
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.2)


def unit(name: str) -> str:
    return shell(f"systemctl show odonto --value --property {name}").strip()


def log(priority: str) -> str:
    return shell(f"journalctl --identifier odonto --output cat --priority {priority}..{priority}")


def health() -> Event:
    event: Event = json.loads(shell(f"{MEMBER} odonto status --json"))
    return event


def stored(kind: str) -> list[Event]:
    lines = shell(f"{MEMBER} sh -c 'cat {JOURNAL}/*.jsonl'").split("\n")[:-1]
    return [event for event in map(json.loads, lines) if event["type"] == kind]


def configure(settings: str) -> None:
    CONFIG.write_text(f'{settings}\ninput.device = "alsa:hydrophone"\n')
    shell("systemctl restart odonto")


def installing_starts_it() -> None:
    # Here a call that the filter denies is fatal, so that none can go unnoticed.
    drop_in = Path("/etc/systemd/system/odonto.service.d/test.conf")
    drop_in.parent.mkdir()
    drop_in.write_text("[Service]\nSystemCallErrorNumber=kill\n")
    shell(f"dpkg --install {PACKAGE}")
    assert (unit("ActiveState"), unit("UnitFileState")) == ("active", "enabled")
    assert str(CONFIG) in shell("dpkg-query --show --showformat '${Conffiles}' odonto")
    assert "odonto" in shell("zcat /usr/share/man/man1/odonto-run.1.gz")
    shell("bash -ec '. /usr/share/bash-completion/completions/odonto; complete -p odonto'")


def the_unit_is_valid_and_hardened() -> None:
    shell(f"systemd-analyze verify --recursive-errors=no --man=no {UNIT}")
    print(shell(f"systemd-analyze security --offline=true --threshold=25 {UNIT}").splitlines()[-1])


def the_sandbox_is_in_force() -> None:
    process = Path("/proc", unit("MainPID"))
    assert process.owner() == "odonto"
    status = (process / "status").read_text().splitlines()
    assert {"Seccomp:\t2", "NoNewPrivs:\t1", "CapBnd:\t0000000000000000"} <= set(status)
    assert "Read-only" in refusal(f"touch {process}/root/etc/odonto/probe")


def only_its_group_has_access() -> None:
    shell(f"{MEMBER} odonto summary /var/lib/odonto")
    assert "Permission denied" in refusal(f"{OUTSIDER} odonto status")
    assert "Permission denied" in refusal(f"{OUTSIDER} ls {JOURNAL}")


def a_missing_card_gets_a_warning_and_no_restart() -> None:
    configure("clips.enabled = true")
    time.sleep(WATCHDOG_S + 3)
    assert (health()["state"], unit("NRestarts")) == ("no_input", "0")
    assert unit("StatusText").startswith("NOT LISTENING")
    assert "there is no sound card alsa:hydrophone" in log("warning")


def a_late_card_gives_detections_and_clips() -> None:
    # As with a real card, only the group `audio` may open it.
    shell("install -d -m 750 -g audio /run/card")
    shell(
        "systemd-run --quiet --unit card --setenv HOME=/run/card pulseaudio -n --exit-idle-time=-1 --disable-shm"
        " --realtime=no -L 'module-native-protocol-unix socket=/run/card/socket auth-anonymous=1'"
        " -L 'module-null-sink sink_name=sea format=s32le rate=192000 channels=2 norewinds=1'"
    )
    Path("/etc/asound.conf").write_text(
        'pcm.hydrophone { type pulse server "unix:/run/card/socket" device sea.monitor hint.show on }\n'
    )
    wait_until(lambda: health()["frames"])
    shell("odonto simulate whistles --output /tmp/scene.wav --duration 6")
    shell("paplay --server unix:/run/card/socket /tmp/scene.wav")
    wait_until(lambda: stored("whistle") and stored("clip"))
    assert unit("NRestarts") == "0"


def a_hung_stage_gets_a_restart_and_a_gap() -> None:
    old_run = health()["run"]
    threads = Path("/proc", unit("MainPID"), "task").iterdir()
    stage = next(int(thread.name) for thread in threads if (thread / "comm").read_text() == "clicks\n")
    for request in (0x4206, 0x4207):  # PTRACE_SEIZE and PTRACE_INTERRUPT stop this one thread.
        assert ctypes.CDLL(None).ptrace(request, stage, None, None) == 0
    wait_until(lambda: os.waitid(os.P_PID, stage, os.WEXITED | os.WNOHANG) and not Path(f"/proc/{stage}").exists())
    wait_until(lambda: (unit("NRestarts"), unit("ActiveState")) == ("1", "active"))
    assert "Failed with result 'watchdog'" in shell("journalctl --unit odonto")
    new_run = health()["run"]
    [gap] = [gap for gap in stored("gap") if (gap["run"], gap["cause"]) == (new_run, "downtime")]
    # The gap begins when the stage hung, not when the process was killed.
    assert new_run != old_run and gap["duration_s"] >= WATCHDOG_S, gap
    print(f"  {gap['duration_s']:.1f} s of downtime")


def the_page_and_a_gps_get_through_the_sandbox() -> None:
    configure('web = "127.0.0.1:8740"\ngps.udp = "127.0.0.1:10110"')
    with urlopen("http://127.0.0.1:8740") as page:
        assert b"<html" in page.read()
    with socket.socket(type=socket.SOCK_DGRAM) as ship:
        wait_until(lambda: ship.sendto(FIX, ("127.0.0.1", 10110)) and health().get("position"))

    receiver, port = os.openpty()
    shell(f"chgrp dialout {os.ttyname(port)} && chmod 660 {os.ttyname(port)}")
    configure(f'gps.serial_port = "{os.ttyname(port)}"')
    wait_until(lambda: os.write(receiver, FIX) and health().get("position"))


def it_never_gives_up() -> None:
    good = CONFIG.read_text()
    CONFIG.write_text("misspelt = 1\n")
    refusal("systemctl restart odonto")
    wait_until(lambda: int(unit("NRestarts")) > 6)
    assert "misspelt" in log("err")
    CONFIG.write_text(good)
    wait_until(lambda: unit("ActiveState") == "active")


def an_upgrade_keeps_the_config_and_restarts_it() -> None:
    config, process = CONFIG.read_text(), unit("MainPID")
    shell(f"dpkg --install {PACKAGE}")
    assert (CONFIG.read_text(), unit("ActiveState")) == (config, "active")
    assert unit("MainPID") != process


def purging_ends_the_run_and_keeps_the_detections() -> None:
    run, whistles = health()["run"], stored("whistle")
    shell("dpkg --purge odonto")
    assert not CONFIG.exists() and not Path("/usr/bin/odonto").exists()
    assert (unit("ActiveState"), stored("end")[-1]["run"]) == ("inactive", run)
    assert stored("whistle") == whistles
    assert "SYS" not in shell("journalctl --unit odonto"), "the system call filter denied a call"


def main() -> None:
    assert Path(PACKAGE).exists(), "start this through tests/service/run"
    for check in (
        installing_starts_it,
        the_unit_is_valid_and_hardened,
        the_sandbox_is_in_force,
        only_its_group_has_access,
        a_missing_card_gets_a_warning_and_no_restart,
        a_late_card_gives_detections_and_clips,
        a_hung_stage_gets_a_restart_and_a_gap,
        the_page_and_a_gps_get_through_the_sandbox,
        it_never_gives_up,
        an_upgrade_keeps_the_config_and_restarts_it,
        purging_ends_the_run_and_keeps_the_detections,
    ):
        print(check.__name__.replace("_", " "), flush=True)
        try:
            check()
        except Exception:
            print(shell("journalctl --lines 40"), flush=True)
            raise
    print("All passed.")


if __name__ == "__main__":
    main()
