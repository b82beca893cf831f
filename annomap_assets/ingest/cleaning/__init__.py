"""From columns whose roles are known to the dataset's tables. Nothing here guesses a column."""
