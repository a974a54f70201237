"""Logs a daemon's detections, and resumes where its log ends: subscriber.py SOCKET LOG"""

import contextlib
import json
import socket
import sys
import time

TYPES = ["start", "whistle", "click_train", "buzz", "revision", "gap", "end"]
seq: int = 0
with open(sys.argv[2], "a+b", buffering=0) as log, open(sys.argv[2], "rb") as old:
    for line in old:
        if line.endswith(b"\n"):
            seq = json.loads(line).get("seq", seq)
        else:  # A crash tore it, and it will come again.
            log.truncate(old.tell() - len(line))
    while True:
        with contextlib.suppress(ConnectionError, FileNotFoundError), socket.socket(socket.AF_UNIX) as daemon:
            daemon.connect(sys.argv[1])
            daemon.sendall(json.dumps({"format": "json", "types": TYPES, "after_seq": seq}).encode() + b"\n")
            for line in daemon.makefile("rb"):
                if not line.endswith(b"\n") or (event := json.loads(line)).get("cause") == "slow_subscriber":
                    break  # Reconnecting replays whatever was lost.
                log.write(line)
                seq = event.get("seq", seq)
        time.sleep(0.2)
