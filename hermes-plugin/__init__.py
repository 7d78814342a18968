"""Sends Hermes' skill changes through skillgate."""

from hermes_constants import get_hermes_home

from .bridge import Bridge
from .follower import Follower
from .middleware import Middleware
from .session import Sessions


def register(ctx):
    # Hermes loads a plugin once for each profile, with that profile's home in force.
    bridge = Bridge(get_hermes_home())
    follower = Follower(bridge)
    sessions = Sessions(bridge, follower)

    # First, so that nothing that fails below leaves the skills ungated.
    ctx.register_middleware("tool_execution", Middleware(bridge, follower))
    ctx.register_hook("on_session_start", sessions.start)
    ctx.register_hook("pre_llm_call", sessions.brief_model)
    ctx.register_command(
        "skill-review",
        sessions.review,
        description="List the skill changes that wait for review, or show one's diff",
        args_hint="[id]",
    )
    follower.start()
    if hasattr(ctx, "on_unload"):
        ctx.on_unload(follower.stop)
