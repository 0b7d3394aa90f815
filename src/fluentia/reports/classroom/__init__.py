"""The report on a class, which `fluentia report` and the service's class page both show."""
