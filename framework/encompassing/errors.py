"""Refusals. Each message names the cause and the remedy."""


class EncompassingError(ValueError):
    """The base of every refusal. A command prints it and exits with status 2."""


class DataError(EncompassingError):
    """The data, or the file that holds them, cannot be used as given."""


class ParameterError(EncompassingError):
    """A component or function was given an option that it does not allow."""


class CompositionError(EncompassingError):
    """The parts of a test cannot work together."""


class LimitError(EncompassingError):
    """The job is past a stated limit, or cannot fit in memory."""


class UntestableError(EncompassingError):
    """Nothing can be tested. The runner turns this into a result with no p-value."""
