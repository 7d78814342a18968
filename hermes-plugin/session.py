"""What the user and the model are told: at the start of a session, and by /skill-review."""

import sys

from .bridge import GateError

UNATTENDED = ("cron", "curator", "subagent")


class Sessions:
    def __init__(self, bridge, follower):
        self._bridge = bridge
        self._follower = follower
        self._briefings = {}

    def start(self, session_id="", platform="", **_):
        self._follower.catch_up()
        is_attended = platform not in UNATTENDED
        try:
            briefing = self._bridge.ask("briefing", isAttended=is_attended)
        except GateError as error:
            problem = f"Skill changes are refused until skillgate works again. {error}"
            briefing = {"user": problem if is_attended else None, "model": problem}
        for_user, for_model = briefing.get("user"), briefing.get("model")
        if for_user and platform == "cli":
            print(for_user, file=sys.stderr)
        elif for_user:
            # Outside the terminal, a plugin reaches the user only through the model.
            for_model = f"{for_model}\nTell the user this in a sentence or two. They can see more with /skill-review."
        if for_model:
            self._briefings[session_id] = f"[skillgate]\n{for_model}"

    def brief_model(self, session_id="", **_):
        briefing = self._briefings.pop(session_id, None)
        return {"context": briefing} if briefing else None

    def review(self, typed=""):
        try:
            return self._bridge.ask("review", typed=typed or "")["text"]
        except GateError as error:
            return str(error)
