"""Interprets Mule flows to compute what an example expects. MuleSoft's engine evaluates every expression."""
