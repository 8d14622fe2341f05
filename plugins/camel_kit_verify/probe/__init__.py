"""The probe: checks on a temporary skeleton, before any route is written, that a design can run here."""
