"""One-page HTML reports that load nothing from outside. Plugins bring the content."""
