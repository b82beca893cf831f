"""The built-in datasets: the demo, and published corpora that are downloaded."""
