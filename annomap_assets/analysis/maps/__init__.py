"""Statistics of data maps: correlations, held-out scores and the paper's figures."""
