"""What `annomap add` asks of a reading before it is stored. A dataset that is already there is not asked again."""
