"""Combines a later design with an earlier one."""
