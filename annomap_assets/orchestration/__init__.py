"""The steps as Dagster sees them: assets, runs, the schedule, the sensor and the instance."""
