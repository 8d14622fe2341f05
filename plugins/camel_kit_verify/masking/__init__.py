"""Keeps secrets and the user's configured values out of logs, findings, reports and briefs."""
