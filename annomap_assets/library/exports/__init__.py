"""What `annomap export` and `Result.export` write."""
