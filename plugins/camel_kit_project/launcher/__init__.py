"""The Java classes that start a generated application in production."""
