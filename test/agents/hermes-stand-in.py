"""As much of Hermes as the plugin touches.

It takes one command a line, as JSON, and answers each with one. Given arguments, it is Hermes' command line.
"""

import argparse
import contextlib
import importlib.util
import io
import json
import os
import sys
import threading
from datetime import datetime, timezone
from pathlib import Path
from types import SimpleNamespace

HOME = Path(os.environ["HERMES_HOME"])
SKILLS = HOME / "skills"
turn = SimpleNamespace(id="turn", origin="foreground", viewed=set(), index=None, fork="")
terminal = SimpleNamespace(_skill_commands=None)
registered, cli_commands = {}, {}


def refuse(error):
    return {"success": False, "error": f"Hermes: {error}"}


class Usage:
    file = SKILLS / ".usage.json"
    lock = threading.Lock()

    def load_usage(self):
        with self.lock:
            return json.loads(self.file.read_text()) if self.file.exists() else {}

    def _set(self, name, record):
        records = {**self.load_usage(), name: record}
        with self.lock:
            temporary = HOME / "usage.tmp"
            temporary.write_text(json.dumps({name: each for name, each in records.items() if each}))
            temporary.replace(self.file)

    def get(self, name):
        return self.load_usage().get(name, {"created_at": datetime.now(timezone.utc).isoformat(), "state": "active"})

    def record_created(self, name, *, agent_created):
        self.forget(name)
        self._set(name, {**self.get(name), "created_by": "agent" if agent_created else None})

    def mark_agent_created(self, name):
        self._set(name, {**self.get(name), "created_by": "agent"})

    def bump_patch(self, name, *, action="patch"):
        count = self.get(name).get("patch_count", 0) + 1
        self._set(name, {**self.get(name), "patch_count": count, "last_patched_at": datetime.now(timezone.utc).isoformat()})

    def set_state(self, name, state):
        self._set(name, {**self.get(name), "state": state})

    def forget(self, name):
        self._set(name, None)


usage = Usage()


skill_utils = SimpleNamespace(get_all_skills_dirs=lambda: [SKILLS, HOME / "external"])
if "CREATE_DIR" in os.environ:
    # As in a later Hermes.
    skill_utils.get_skill_create_dir = lambda: HOME / os.environ["CREATE_DIR"]


def live_skills():
    return [file.parent for root in skill_utils.get_all_skills_dirs() for file in root.rglob("SKILL.md") if ".archive" not in file.parts]


def find_skill(name):
    return next(({"path": folder} for folder in live_skills() if folder.name == name), None)


def preflight(action, name):
    if turn.origin == "background_review" and find_skill(name) and usage.get(name).get("created_by") != "agent":
        return refuse(f"{name} is not curator-managed")


def read_guard(name, target, action, label):
    return None if target.resolve() in turn.viewed else refuse(f"view {label} first")


def skill_manage(args):
    name = args["name"]
    if args["action"] == "create":
        (SKILLS / name).mkdir()
        (SKILLS / name / "SKILL.md").write_text(args["content"])
        usage.record_created(name, agent_created=turn.origin == "background_review")
    else:
        file = find_skill(name)["path"] / "SKILL.md"
        if args["old_string"] not in file.read_text():
            return refuse("no match")
        file.write_text(file.read_text().replace(args["old_string"], args["new_string"]))
        usage.bump_patch(name)
    return {"success": True, "message": "Hermes wrote it."}


class Memory:
    memory_char_limit, user_char_limit = 2200, 1375

    def __init__(self):
        self.failures = 0
        self.memory_entries, self.user_entries = (
            file.read_text().split("\n§\n") if file.exists() else [] for file in (HOME / "memories/MEMORY.md", HOME / "memories/USER.md")
        )

    def reset_consolidation_failures(self):
        self.failures = 0

    def _consolidation_failure(self, answer):
        self.failures += 1
        return answer if self.failures <= 3 else refuse("stop trying")


mirrored = []
agent = SimpleNamespace(
    _iters_since_skill=0,
    _turns_since_memory=5,
    _memory_store=None if "MEMORY_OFF" in os.environ else Memory(),
    _memory_manager=SimpleNamespace(notify_memory_tool_write=lambda answer, args, build_metadata: mirrored.append(args)),
)
file_tools = SimpleNamespace(
    _resolve_path_for_task=lambda path, task: (HOME / path).resolve(),
    _is_internal_file_tool_content=lambda content: content.startswith("1|"),
)
approval = SimpleNamespace(write_approval_enabled=lambda subsystem: "WRITE_APPROVAL" in os.environ)


def other_tool(tool, args):
    if tool == "write_file" and "content" in args:
        (HOME / args["path"]).write_text(args["content"])
    return {"ran": tool}


def run_middleware(tool, args, real_tool):
    try:
        return registered["tool_execution"](tool_name=tool, args=args, next_call=real_tool, task_id="task", session_id="one", turn_id=turn.id)
    except Exception:
        # As Hermes does.
        return real_tool(args)


def reload_skills():
    commands.names = sorted(f"/{folder.name}" for folder in live_skills())


commands = SimpleNamespace(reload_skills=reload_skills)
reload_skills()
manager = SimpleNamespace(
    _find_skill=find_skill,
    _background_review_preflight=preflight,
    _background_review_read_before_write_guard=read_guard,
    _curator_consolidation_delete_guard=lambda name, into: None if into else refuse("absorbed_into is required"),
    _pinned_guard=lambda name: "Hermes: pinned" if usage.get(name).get("pinned") else None,
)
sys.modules.update(
    {
        "hermes_constants": SimpleNamespace(get_hermes_home=lambda: HOME),
        "agent": SimpleNamespace(skill_utils=skill_utils),
        "agent.prompt_builder": SimpleNamespace(clear_skills_system_prompt_cache=lambda: setattr(turn, "index", None)),
        "agent.skill_commands": commands,
        "agent.subagent_lifecycle": SimpleNamespace(get_active_subagent_parent=lambda: agent),
        "cli": terminal,
        "hermes_cli.middleware": SimpleNamespace(run_tool_execution_middleware=run_middleware),
        "tools": SimpleNamespace(skill_usage=usage, skill_manager_tool=manager, file_tools=file_tools, write_approval=approval),
        "tools.memory_tool": SimpleNamespace(ENTRY_DELIMITER="\n§\n", load_on_disk_store=Memory),
        "tools.threat_patterns": SimpleNamespace(first_threat_message=lambda text, scope: "Hermes: blocked" if "threat" in text else None),
        "tools.skill_manager_tool": manager,
        "tools.skill_provenance": SimpleNamespace(get_current_write_origin=lambda: turn.origin),
        "tools.file_tools": file_tools,
    }
)


class Hermes:
    def __init__(self):
        context = SimpleNamespace(
            register_middleware=registered.__setitem__,
            register_hook=registered.__setitem__,
            register_command=lambda name, handler, description, args_hint: registered.update({name: handler}),
            register_cli_command=lambda name, help, setup_fn, handler_fn: cli_commands.update({name: handler_fn}),
            fork_origin=lambda: turn.fork,
        )
        spec = importlib.util.spec_from_file_location("plugin", HOME / "plugins/skillgate/__init__.py")
        plugin = sys.modules["plugin"] = importlib.util.module_from_spec(spec)
        try:
            spec.loader.exec_module(plugin)
            plugin.register(context)
        except Exception:
            # Hermes goes on without it.
            registered.clear()
            cli_commands.clear()

    def call(self, tool, args, origin):
        def real_tool(args):
            verdict = registered.get("pre_tool_call", lambda **_: None)(tool_name=tool, args=args)
            if verdict:
                return json.dumps({"error": verdict["message"]})
            return json.dumps(skill_manage(args) if tool == "skill_manage" else other_tool(tool, args))

        turn.origin = origin
        agent._iters_since_skill += 1
        return json.loads(run_middleware(tool, args, real_tool))

    def fork(self, label):
        turn.fork = label

    def steps(self):
        return agent._iters_since_skill

    def memory(self):
        return {"turns": agent._turns_since_memory, "entries": agent._memory_store.memory_entries, "mirrored": mirrored}

    def commands(self):
        names = terminal._skill_commands
        if names is None:
            names = terminal._skill_commands = commands.names
        return names

    def view(self, path):
        turn.viewed.add((SKILLS / path).resolve())

    def index(self):
        index = turn.index
        if index is None:
            index = turn.index = sorted(folder.name for folder in live_skills())
        return index

    def session(self, platform):
        with contextlib.redirect_stderr(io.StringIO()) as screen:
            registered["on_session_start"](session_id="one", model="any", platform=platform)
        first, second = (registered["pre_llm_call"](session_id="one", is_first_turn=each) for each in (True, False))
        return {"screen": screen.getvalue(), "context": first and first["context"], "laterContext": second}

    def prompt(self, text, parent):
        turn.id += "+"
        registered["pre_llm_call"](session_id="one", parent_session_id=parent, platform="cli", user_message=text)

    def reply(self, text):
        registered["post_api_request"](turn_id=turn.id, assistant_message=SimpleNamespace(content=text))

    def review(self, typed):
        return registered["skill-review"](typed)

    def lose(self, function):
        delattr(manager, function)


hermes = Hermes()
if len(sys.argv) > 1:
    parser = argparse.ArgumentParser()
    parser.add_argument("--profile")
    parser.add_argument("command", choices=cli_commands)
    given = parser.parse_args()
    sys.exit(cli_commands[given.command](given))
for line in sys.stdin:
    method, *arguments = json.loads(line)
    print(json.dumps(getattr(hermes, method)(*arguments)), flush=True)
