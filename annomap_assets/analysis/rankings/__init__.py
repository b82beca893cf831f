"""Side-by-side questions: rankings of systems, and preferences for a side."""
