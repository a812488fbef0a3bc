"""Response styles: thresholds that vary by respondent, and careless respondents."""
