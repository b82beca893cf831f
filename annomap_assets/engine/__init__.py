"""Fingerprints, plans and runs steps. It knows no particular step."""
