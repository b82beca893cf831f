"""Which stored results still hold, so that a step whose inputs, settings and version are unchanged is not run again."""
