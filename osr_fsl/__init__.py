"""Open-set, few-shot recognition of alarms."""
