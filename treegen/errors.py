"""The errors that users see. Each message names the cause and the way out."""


class TreegenError(Exception):
    exit_status: int


class InputError(TreegenError, ValueError):
    """Bad usage or bad input."""

    exit_status = 2


class DoesNotFit(InputError):
    """The model needs more flash, RAM or cycles than it may have."""


class DeviceError(TreegenError):
    """The toolchain or the board failed, or the board holds another model."""

    exit_status = 3
