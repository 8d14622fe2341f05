"""Java and Maven: finding them, running Maven, fetching artifacts through it, and reading a POM."""
