"""From a user's file or frame to coded numbers: cross-tables and questionnaires."""
