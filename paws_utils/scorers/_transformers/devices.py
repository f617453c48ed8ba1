"""Where a model runs, and in which precision."""

from paws_utils._core.errors import InputError, import_extra, unknown

_PRECISIONS = ("auto", "float32", "bfloat16")


def choose_device(device: str) -> str:
    """Return the device that was asked for, or for "auto" a GPU where there is one."""
    torch = import_extra("torch", "models")
    if device == "auto":
        gpus = torch.accelerator
        return str(gpus.current_accelerator()) if gpus.is_available() else "cpu"
    try:
        torch.zeros(1, device=device)
    except (RuntimeError, AssertionError, ImportError):
        raise InputError(
            f"torch cannot use the device {device!r} here. Choose auto, cpu, or a GPU that this "
            "machine and this build of torch have, such as cuda:0 or mps."
        ) from None
    return device


def choose_precision(precision: str, device: str) -> str:
    """Return the precision that was asked for, or for "auto" bfloat16 where it is native."""
    if precision not in _PRECISIONS:
        raise unknown("precision", precision, _PRECISIONS)
    if precision != "auto":
        return precision
    torch = import_extra("torch", "models")
    if device.startswith("cuda"):
        is_native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        # torch's public check also says yes to emulation, which is slower than float32.
        checks = ("_is_amx_tile_supported", "_is_avx512_bf16_supported")
        is_native = device == "cpu" and any(getattr(torch.cpu, name, bool)() for name in checks)
    return "bfloat16" if is_native else "float32"


def is_out_of_memory(error: RuntimeError) -> bool:
    """Apple's GPUs raise a plain RuntimeError, so the message has to tell."""
    return "out of memory" in str(error).lower()


def does_not_fit() -> InputError:
    """Build the error for a device that has no room even for a batch of one."""
    return InputError(
        "The device ran out of memory on a single input. Close other programs that use it, lower "
        "max_length, or set device to cpu."
    )
