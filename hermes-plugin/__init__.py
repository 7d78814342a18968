"""Sends Hermes' changes to its skills, instruction files and memory through skillgate."""

import logging
import os

from hermes_constants import get_hermes_home

from .closed_gate import ClosedGate, register_check

logger = logging.getLogger(__name__)

ISOLATED = (
    "Under plugins.isolation: host, the skillgate plugin can neither tell a background call from another nor run"
    " Hermes' own checks. Ask the user to set plugins.isolation to in_process, and to restart Hermes."
)


def register(ctx):
    # Hermes loads a plugin once for each profile, with that profile's home in force.
    home = get_hermes_home()
    if os.environ.get("HERMES_PLUGIN_HOST_PROCESS") == "1":
        return ClosedGate(home, ISOLATED).register(ctx)
    try:
        _register_gate(ctx, home)
    except Exception as error:
        # Hermes drops a plugin that raises here, with all that it has registered, and then writes freely.
        logger.warning("The skillgate plugin could not start.", exc_info=True)
        cause = f"The skillgate plugin could not start ({type(error).__name__}: {error})."
        ClosedGate(home, f'{cause} Ask the user to run "skillgate connect hermes", and to restart Hermes.').register(ctx)


def _register_gate(ctx, home):
    from . import self_check
    from .bridge import Bridge
    from .follower import Follower
    from .middleware import Middleware
    from .own_files import OwnFiles
    from .session import Sessions
    from .words import Words

    bridge = Bridge(home)
    own_files = OwnFiles(bridge)
    follower = Follower(bridge, own_files)
    sessions = Sessions(bridge, follower)
    words = Words()

    def start_turn(**event):
        words.note_prompt(**event)
        return sessions.brief_model(**event)

    ctx.register_middleware("tool_execution", Middleware(ctx, bridge, follower, own_files, words))
    ctx.register_hook("on_session_start", sessions.start)
    ctx.register_hook("pre_llm_call", start_turn)
    ctx.register_hook("post_api_request", words.note_reply)
    ctx.register_command(
        "skill-review",
        sessions.review,
        description="List the skill changes that wait for review, or show one's diff",
        args_hint="[id]",
    )
    register_check(ctx, self_check.find_problem)
    follower.start()
    if hasattr(ctx, "on_unload"):
        ctx.on_unload(follower.stop)
