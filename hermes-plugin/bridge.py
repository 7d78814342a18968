"""The way to the gate: `skillgate hook hermes`, which answers each line of JSON with one."""

import contextlib
import json
import os
import shutil
import signal
import subprocess
import tempfile
import threading
import time
from pathlib import Path

PLUGIN_DIR = Path(__file__).resolve().parent
IDLE_SECONDS = 120
REMEDY = 'Ask the user to run "skillgate doctor", and "skillgate connect hermes" if skillgate has moved.'


class GateError(Exception):
    """The gate gave no answer. The message says why, and what to do."""


class Bridge:
    """Keeps a process between calls, so that checking a shell command does not cost a start of Node."""

    def __init__(self, home):
        self.home = Path(home).absolute()
        self.skills_dir = self.home / "skills"
        self._idle = []
        self._lock = threading.Lock()

    def ask(self, question, timeout=30, **fields):
        line = json.dumps({"question": question, "skillsDir": str(self.skills_dir), **fields})
        # Calls come from several threads. Each takes a process of its own, so a slow scan holds up no other.
        with self._lock:
            process = self._idle.pop() if self._idle else None
        if process and not process.is_alive():
            process.close()
            process = None
        process = process or _Process(self._command(), self._environment())
        try:
            reply = process.exchange(line, timeout)
        except BaseException:
            process.close()
            raise
        with self._lock:
            self._idle.append(process)
        problem = reply.get("problem") or (question != "call" and reply.get("denial"))
        if problem:
            raise GateError(problem)
        return reply

    def close_idle(self, seconds=IDLE_SECONDS):
        with self._lock:
            unused = [each for each in self._idle if time.monotonic() - each.used_at >= seconds]
            self._idle = [each for each in self._idle if each not in unused]
        for process in unused:
            process.close()

    def _command(self):
        file = PLUGIN_DIR / "gate.json"
        try:
            command = json.loads(file.read_text(encoding="utf-8"))["command"]
            if not (isinstance(command, list) and command and all(isinstance(word, str) for word in command)):
                raise ValueError('"command" is not a list of words')
        except FileNotFoundError:
            command = [shutil.which("skillgate") or "skillgate"]
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise GateError(f'{file} cannot be read ({error}). Ask the user to run "skillgate connect hermes".') from error
        return [*command, "hook", "hermes"]

    def _environment(self):
        # HERMES_HOME sets the default store's folder. Left at a profile, that profile's changes would be filed
        # under the default store, and `serve` would apply them to the main home's skills.
        is_profile = self.home.parent.name == "profiles"
        return {**os.environ, "HERMES_HOME": str(self.home.parent.parent if is_profile else self.home)}


class _Process:
    def __init__(self, command, environment):
        self.used_at = time.monotonic()
        self._errors = tempfile.TemporaryFile()
        try:
            # In its own session, Ctrl-C in Hermes does not reach it. It ends when its input does.
            self._child = subprocess.Popen(
                command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self._errors,
                env=environment,
                cwd=PLUGIN_DIR,
                start_new_session=True,
            )
        except OSError as error:
            self._errors.close()
            raise GateError(f"skillgate could not be started ({error}). {REMEDY}") from error

    def is_alive(self):
        return self._child.poll() is None

    def exchange(self, line, timeout):
        deadline = threading.Timer(timeout, self._kill)
        deadline.daemon = True
        started = time.monotonic()
        deadline.start()
        try:
            self._child.stdin.write(f"{line}\n".encode())
            self._child.stdin.flush()
            reply = json.loads(self._child.stdout.readline())
        except (OSError, ValueError):
            reply = None
        finally:
            deadline.cancel()
        self.used_at = time.monotonic()
        if isinstance(reply, dict):
            return reply
        self._errors.seek(0)
        said = " ".join(self._errors.read().decode(errors="replace").split())[-300:]
        cause = f"none within {timeout} s" if self.used_at - started >= timeout else said or "it stopped"
        raise GateError(f"skillgate gave no answer ({cause}). {REMEDY}")

    def close(self):
        self._kill()
        self._child.wait()
        for stream in (self._child.stdin, self._child.stdout, self._errors):
            with contextlib.suppress(OSError):
                stream.close()

    def _kill(self):
        if not self.is_alive():
            return
        with contextlib.suppress(OSError):
            # A launcher's child would keep the pipe open.
            if hasattr(os, "killpg"):
                os.killpg(self._child.pid, signal.SIGKILL)
            else:
                self._child.kill()
