"""What a user can do, as plain functions. The command and `import annomap` both call these."""
