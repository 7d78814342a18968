"""Hermes' own checks. They live inside `skill_manage`, which does not run for a call that the gate answers."""

from pathlib import Path

BACKGROUND = "background_review"


def current_origin():
    from tools.skill_provenance import get_current_write_origin

    return BACKGROUND if get_current_write_origin() == BACKGROUND else "assistant_tool"


def folders_of(request):
    """Where Hermes itself would find the skills that a call names. That may be in `skills.external_dirs`."""
    from tools.skill_manager_tool import _find_skill

    operations = request.get("operations")
    calls = [request, *(operations if isinstance(operations, list) else [])]
    names = {call["name"] for call in calls if isinstance(call, dict) and isinstance(call.get("name"), str)}
    return [str(found["path"]) for found in map(_find_skill, sorted(names)) if found]


def refusal_of(target, origin):
    """What Hermes would refuse one operation with, or None. A check that this Hermes lacks raises."""
    from tools import skill_manager_tool as tool

    action, name, folder = target["action"], target["name"], Path(target["folder"])
    if origin == BACKGROUND:
        refusal = tool._background_review_preflight(action, name)
        if not refusal and action == "delete":
            refusal = tool._curator_consolidation_delete_guard(name, target.get("absorbedInto"))
        elif not refusal and (folder / target["file"]).exists():
            refusal = tool._background_review_read_before_write_guard(name, folder / target["file"], action, target["file"])
        if refusal:
            return refusal
    if action != "delete":
        return None
    pinned = tool._pinned_guard(name)
    if pinned:
        return {"success": False, "error": pinned}
    # Only a Hermes that shares skills with an organisation has this one.
    shared = getattr(tool, "_org_mirror_write_guard", None)
    return shared and shared(name, folder, action)
