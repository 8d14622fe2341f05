"""The spec review, which needs no model: compares a flow's route with the design and finds unsafe code."""
