"""What `import annomap` gives: the commands as functions, over the same steps."""
