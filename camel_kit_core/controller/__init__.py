"""The controller: a pure reducer from a state and an event to the next state and its effects. It does no I/O."""
