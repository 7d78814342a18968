name: skillgate
version: 0.2.0
description: Sends changes to skills, instruction files and memory through skillgate, where a person can review them from chat.
hooks:
  - on_session_start
  - pre_llm_call
  - post_api_request
