"""The `encompassing` program, and `python -m encompassing`."""

import gc

from encompassing.cli.main import main


def run() -> None:
    # Sweeping Numba's many objects, as they load and again at exit, takes a quarter of a short run.
    gc.set_threshold(200_000)
    try:
        # On Windows, Click would expand --items "q*" to the names of files.
        main(prog_name="encompassing", windows_expand_args=False)
    finally:
        gc.freeze()


if __name__ == "__main__":
    run()
