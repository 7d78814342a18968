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

    def __init__(self, ctx, bridge, follower, own_files, words):
        self._ctx = ctx
        self._bridge = bridge
        self._follower = follower
        self._own_files = own_files
        self._words = words

    def __call__(self, tool_name, args, next_call, task_id=None, tool_call_id=None, session_id=None, turn_id=None, **_):
        session = {"session": session_id or task_id, **self._words.of(session_id, turn_id)}
        if tool_name == "skill_manage":
            return self._manage(args, next_call, session)
        if tool_name == "memory" and not memories_of(args).isdisjoint(self._own_files.gated()):
            return self._remember(args, task_id, tool_call_id, session)
        if tool_name not in ("write_file", "patch", "terminal"):
            return next_call(args)
        return self._judged(tool_name, args, next_call, task_id, session)

    def _judged(self, tool, args, next_call, task_id, session):
        try:
            call = self._described(tool, args, task_id, session)
            reply = self._ask_about(call)
        except Exception as error:
            return _refused("denied", f"This call was not run. {_explained(error)}")
        if reply is None:
            return next_call(args)
        if "answer" in reply:
            return _result(reply["answer"], call["origin"])
        if "denial" in reply:
            return _refused("denied", reply["denial"])
        return self._run_and_report(next_call, args, "call", event="after", **call)

    def _manage(self, request, next_call, session):
        key = f"hermes:{uuid.uuid4()}"
        try:
            hermes_checks.reset_review_counter()
            origin = hermes_checks.current_origin(self._ctx)
            session = {**session, "cwd": str(_session_folder())}
            answer = self._propose(request, origin, key, session)
        except Exception as error:
            return _refused("gate_unreachable", f"Nothing was saved. {_explained(error)}")
        if answer != "permitted":
            return _result(answer, origin)
        return self._run_and_report(next_call, request, "record", key=key, **session)

    def _run_and_report(self, next_call, tool_args, question, **fields):
        """Hermes' own tool writes, and skillgate then records what it wrote."""
        try:
            return next_call(tool_args)
        finally:
            try:
                problem = self._bridge.ask(question, timeout=PROPOSE_SECONDS, **fields).get("notice")
            except Exception as error:
                problem = error
            if problem:
                logger.warning("skillgate could not record what Hermes wrote. %s", problem)

    def _remember(self, args, task_id, tool_call_id, session):
        """The gate writes in every mode, so that another session's write is never recorded as this one's."""
        try:
            origin = hermes_checks.current_origin(self._ctx)
            call = MemoryCall(args)
            answer = call.refusal()
            if not answer:
                asked = {"request": args, "origin": origin, "needsApproval": needs_approval(), **session}
                answer = self._bridge.ask("memory", timeout=PROPOSE_SECONDS, **asked)["answer"]
                answer = call.completed(answer, task_id, tool_call_id)
        except Exception as error:
            return _refused("gate_unreachable", f"Nothing was saved. {_explained(error)}")
        return _result(answer, origin)

    def _propose(self, request, origin, key, session):
        call = {"request": request, "folders": hermes_checks.folders_of(request)}
        # The checks read the provenance of skills that may have been applied a moment ago.
        self._follower.catch_up()
        for target in self._bridge.ask("targets", **call)["targets"]:
            refusal = hermes_checks.refusal_of(target, origin)
            if refusal:
                return refusal
        return self._bridge.ask("propose", timeout=PROPOSE_SECONDS, origin=origin, key=key, **call, **session)["answer"]

    def _described(self, tool, args, task_id, session):
        resolved = {path: _resolved(path, task_id) for path in _paths_in(args)}
        try:
            origin = hermes_checks.current_origin(self._ctx)
            refusal = hermes_checks.file_refusal(args, list(resolved.values()), task_id) if resolved else None
        except Exception as error:
            # This stops a gated write, and no other.
            origin, refusal = hermes_checks.BACKGROUND, f"Nothing was written. {_explained(error)}"
        return {
            "tool": tool,
            "args": args,
            **session,
            "session": session["session"] or "default",
            "key": str(uuid.uuid4()),
            "origin": origin,
            "cwd": _resolved(str(args.get("workdir") or "."), task_id),
            "resolved": resolved,
            "refusal": refusal,
        }

    def _ask_about(self, call):
        """None when skillgate gives no answer and the call looks like the user's other work, which goes on."""
        try:
            return self._bridge.ask("call", timeout=PROPOSE_SECONDS if call["resolved"] else 30, event="before", **call)
        except GateError:
            home, own = self._bridge.home, self._own_files.last_gated()
            guarded = [os.path.realpath(path) for path in (home / "skills", PLUGIN_DIR, *(home / name for name in own))]
            command = str(call["args"].get("command") or "")
            paths = map(Path, call["resolved"].values())
            names_guarded = any(path.is_relative_to(each) for path in paths for each in guarded)
            if names_guarded or mentions_skills(command, home) or mentions_any(command, own):
                raise
            return None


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
