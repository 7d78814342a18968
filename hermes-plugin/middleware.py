"""Stands between the model and the tools that can change a skill, an instruction file or the memory."""

import json
import logging
import os
import re
import uuid
from pathlib import Path

from . import hermes_checks
from .bridge import PLUGIN_DIR, REMEDY, GateError
from .closed_gate import memories_of, mentions_any, mentions_skills
from .memory import MemoryCall, needs_approval

logger = logging.getLogger(__name__)

# An outside scanner may take its time.
PROPOSE_SECONDS = 180
PATCHED_FILE = re.compile(r"^\*\*\*\s*(?:Update|Add|Delete)\s+File:\s*(.+)", re.MULTILINE)
MOVED_FILE = re.compile(r"^\*\*\*\s*Move\s+File:\s*(.+?)\s*->\s*(.+)", re.MULTILINE)


class Middleware:
    """Hermes runs the real tool when middleware raises, so every failure here has to become a refusal."""

    def __init__(self, ctx, bridge, follower, own_files):
        self._ctx = ctx
        self._bridge = bridge
        self._follower = follower
        self._own_files = own_files

    def __call__(self, tool_name, args, next_call, task_id=None, tool_call_id=None, **_):
        if tool_name == "skill_manage":
            return self._manage(args, next_call)
        if tool_name == "memory" and not memories_of(args).isdisjoint(self._own_files.gated()):
            return self._remember(args, task_id, tool_call_id)
        if tool_name not in ("write_file", "patch", "terminal"):
            return next_call(args)
        try:
            reply = self._check_command(args, task_id) if tool_name == "terminal" else self._check_files(tool_name, args, task_id)
        except Exception as error:
            reply = {"denial": f"This call was not run. {_explained(error)}"}
        if reply.get("denial"):
            return _refused("denied", reply["denial"])
        if "answer" in reply:
            return json.dumps(reply["answer"], ensure_ascii=False)
        return self._run_permitted(next_call, args, reply.get("permits", []))

    def _manage(self, request, next_call):
        key = f"hermes:{uuid.uuid4()}"
        try:
            hermes_checks.reset_review_counter()
            origin = hermes_checks.current_origin(self._ctx)
            answer = self._propose(request, origin, key)
        except Exception as error:
            return _refused("gate_unreachable", f"Nothing was saved. {_explained(error)}")
        if answer != "permitted":
            return _result(answer, origin)
        return self._run_permitted(next_call, request, [key])

    def _run_permitted(self, next_call, args, keys):
        try:
            return next_call(args)
        finally:
            for key in keys:
                try:
                    self._bridge.ask("record", timeout=PROPOSE_SECONDS, key=key)
                except Exception as error:
                    logger.warning("Hermes wrote a gated file, but skillgate did not record it. %s", error)

    def _remember(self, args, task_id, tool_call_id):
        """The gate writes in every mode. Were Hermes to, what another session wrote meanwhile would be recorded with it."""
        try:
            origin = hermes_checks.current_origin(self._ctx)
            call = MemoryCall(args)
            answer = call.refusal()
            if not answer:
                asked = {"request": args, "origin": origin, "needsApproval": needs_approval()}
                answer = self._bridge.ask("memory", timeout=PROPOSE_SECONDS, **asked)["answer"]
                answer = call.completed(answer, task_id, tool_call_id)
        except Exception as error:
            return _refused("gate_unreachable", f"Nothing was saved. {_explained(error)}")
        return _result(answer, origin)

    def _propose(self, request, origin, key):
        call = {"request": request, "folders": hermes_checks.folders_of(request)}
        # The checks read the provenance of skills that may have been applied a moment ago.
        self._follower.catch_up()
        for target in self._bridge.ask("targets", **call)["targets"]:
            refusal = hermes_checks.refusal_of(target, origin)
            if refusal:
                return refusal
        return self._bridge.ask("propose", timeout=PROPOSE_SECONDS, origin=origin, key=key, **call)["answer"]

    def _check_files(self, tool, args, task_id):
        resolved = {path: _resolved(path, task_id) for path in _paths_in(args)}
        paths = list(resolved.values())
        try:
            reply = self._bridge.ask("files", paths=paths, pluginDir=str(PLUGIN_DIR), canPropose=True)
        except GateError:
            # Without the gate, the user's other work goes on.
            own = [self._bridge.home / name for name in self._own_files.last_gated()]
            guarded = [os.path.realpath(path) for path in (self._bridge.skills_dir, PLUGIN_DIR, *own)]
            if any(Path(path).is_relative_to(each) for path in paths for each in guarded):
                raise
            return {}
        if reply.get("denial") or not reply.get("singleFiles"):
            return reply
        refusal = hermes_checks.file_refusal(args, paths, task_id)
        if refusal:
            return {"denial": refusal}
        call = {"tool": tool, "args": args, "resolved": resolved, "key": str(uuid.uuid4())}
        return self._bridge.ask("write", timeout=PROPOSE_SECONDS, origin=hermes_checks.current_origin(self._ctx), **call)

    def _check_command(self, args, task_id):
        command = str(args.get("command") or "")
        cwd = _resolved(str(args.get("workdir") or "."), task_id)
        try:
            return self._bridge.ask("command", command=command, cwd=cwd, pluginDir=str(PLUGIN_DIR))
        except GateError:
            if mentions_skills(command, self._bridge.home) or mentions_any(command, self._own_files.last_gated()):
                raise
            return {}


def _paths_in(args):
    patch = args.get("patch") if isinstance(args.get("patch"), str) else ""
    headers = [*PATCHED_FILE.findall(patch), *(path for pair in MOVED_FILE.findall(patch) for path in pair)]
    return [path for path in (args.get("path"), *map(str.strip, headers)) if path and isinstance(path, str)]


def _resolved(path, task_id):
    """A relative path starts where the agent's shell is, which only Hermes knows."""
    try:
        from tools.file_tools import _resolve_path_for_task
    except ImportError:
        return os.path.realpath(os.path.join(_session_folder(), os.path.expanduser(path)))
    return str(_resolve_path_for_task(path, task_id or "default"))


def _session_folder():
    """Public, but second best: it does not follow the shell's `cd`."""
    try:
        from agent.runtime_cwd import resolve_agent_cwd
    except ImportError:
        return os.getcwd()
    return resolve_agent_cwd()


def _explained(error):
    if isinstance(error, GateError):
        return str(error)
    logger.warning("The skillgate plugin failed.", exc_info=error)
    return f"The skillgate plugin failed ({type(error).__name__}: {error}). {REMEDY}"


def _result(answer, origin):
    """Hermes reports each background call with a true `success` to its user as a write, and takes a false one for a
    failure to be mended. A call that was taken but wrote nothing is neither, so its `status` alone says what it is."""
    if origin == hermes_checks.BACKGROUND and answer.get("status") in ("pending", "suppressed", "unchanged"):
        answer = {field: value for field, value in answer.items() if field != "success"}
    return json.dumps(answer, ensure_ascii=False)


def _refused(code, error):
    return json.dumps({"success": False, "status": "refused", "code": code, "error": error}, ensure_ascii=False)
