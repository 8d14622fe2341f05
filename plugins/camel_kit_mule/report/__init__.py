"""Reports what a migration proved, and what it left out."""
