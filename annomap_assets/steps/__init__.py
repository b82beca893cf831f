"""One thin function per step. Every module here is found by the registry."""
