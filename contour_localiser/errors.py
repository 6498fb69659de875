"""The package's errors. Each message is one line that names the cause."""


class LocaliserError(Exception):
    """Anything that this package refuses on purpose."""


class SettingsError(LocaliserError, ValueError):
    """A setting is of the wrong type or out of range."""


class InputError(LocaliserError, ValueError):
    """An image, outline, annotation or frame source cannot be used."""


class ModelError(LocaliserError):
    """A model file is missing, damaged, foreign or too new."""


class OutputError(LocaliserError):
    """A result cannot be written."""
