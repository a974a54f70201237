"""Logs a daemon's detections, and resumes where its log ends: subscriber.py SOCKET LOG"""

import contextlib
import json
import socket
import sys
import time

with open(sys.argv[2], "a+", buffering=1) as log:
    log.seek(0)
    seq: int = max((json.loads(line).get("seq", 0) for line in log), default=0)
    while True:
        with contextlib.suppress(ConnectionError, FileNotFoundError), socket.socket(socket.AF_UNIX) as daemon:
            daemon.connect(sys.argv[1])
            types = ["start", "whistle", "click_train", "buzz", "revision", "gap", "end"]
            daemon.sendall(json.dumps({"format": "json", "types": types, "after_seq": seq}).encode() + b"\n")
            for line in daemon.makefile():
                if not line.endswith("\n") or (event := json.loads(line)).get("cause") == "slow_subscriber":
                    break  # Reconnecting replays whatever was lost.
                log.write(line)
                seq = event.get("seq", seq)
        time.sleep(0.2)
