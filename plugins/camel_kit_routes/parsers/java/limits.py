"""The limits of the Java parser. A file that exceeds one is refused with a problem of the rule `limit`."""

MAX_SOURCE_LENGTH = 2_000_000  # characters of one file
MAX_NESTING_DEPTH = 100  # of statements, expressions, helper calls and constants together; also of a route's blocks
MAX_CHAIN_LENGTH = 10_000  # calls in one fluent chain
MAX_STRING_LENGTH = 100_000  # characters of a string that is computed from constants
MAX_OPERATIONS = 500_000  # statements and expressions that are evaluated for one file
CHARACTERS_PER_OPERATION = 100  # a long string counts as several operations, which bounds the memory
MAX_NODES = 100_000  # steps and their parts in one file


class LimitError(Exception):
    """The source at `line` exceeds a limit. A `line` of 0 stands for the line that is being evaluated."""

    def __init__(self, message: str, fix: str, line: int = 0) -> None:
        super().__init__(message)
        self.message = message
        self.fix = fix
        self.line = line
