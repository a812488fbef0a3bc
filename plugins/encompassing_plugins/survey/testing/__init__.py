"""The map, functional and combination that test a questionnaire."""
