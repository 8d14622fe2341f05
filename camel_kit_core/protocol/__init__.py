"""The data that a run exchanges with agents, plugins and scripts: handoffs, task results and views."""
