"""Language models as judges: `api:` and `llm:`, which score pairs or rate on a rubric."""
