"""The error that the command line prints without a traceback when the service fails."""


class ServiceError(Exception):
    """The service cannot do what was asked. The message says why, and may be shown to any user."""
