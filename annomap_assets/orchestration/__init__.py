"""The steps as Dagster sees them: assets, checks, the schedule, the sensor and the instance."""

import warnings

import dagster as dg

# Checks per partition, and the mapping from models to their dataset, are not yet stable in Dagster.
warnings.filterwarnings("ignore", category=dg.PreviewWarning)
warnings.filterwarnings("ignore", category=dg.BetaWarning)
