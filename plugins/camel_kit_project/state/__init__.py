"""The generated Java class in which an application stores its aggregators' batches."""
