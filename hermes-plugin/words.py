"""What the person and the model last said in each session, for the card of a change that the session makes."""

import threading

from .session import UNATTENDED

MOST_KEPT = 200
LONGEST = 10_000


class Words:
    def __init__(self):
        self._of_person = {}
        self._of_model = {}
        self._lock = threading.Lock()

    def note_prompt(self, session_id="", parent_session_id="", platform="", user_message=None, **_):
        # A background review is its own parent, and its prompt is Hermes'.
        if parent_session_id == session_id:
            return
        if platform in UNATTENDED:
            self._keep(self._of_person, session_id, self._of_person.get(parent_session_id))
        else:
            self._keep(self._of_person, session_id, _typed(user_message))

    def note_reply(self, turn_id="", assistant_message=None, **_):
        self._keep(self._of_model, turn_id, getattr(assistant_message, "content", None))

    def of(self, session_id, turn_id):
        return {"userSaid": self._of_person.get(session_id), "agentSaid": self._of_model.get(turn_id)}

    def _keep(self, texts, key, text):
        if not (key and isinstance(text, str) and text.strip()):
            return
        with self._lock:
            texts.pop(key, None)
            texts[key] = text[:LONGEST]
            if len(texts) > MOST_KEPT:
                del texts[next(iter(texts))]


def _typed(message):
    """Hermes starts what it writes in the person's place with a bracket, such as a skill that they have invoked."""
    if isinstance(message, list):
        message = next((part["text"] for part in message if isinstance(part, dict) and "text" in part), None)
    if not isinstance(message, str) or not message.startswith("["):
        return message
    try:
        from agent.skill_commands import describe_skill_invocation
    except ImportError:
        return None
    return describe_skill_invocation(message, separator=" ")
