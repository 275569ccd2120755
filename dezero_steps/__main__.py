"""`python -m dezero_steps` is the same as `dezero-steps`."""

from .cli import main

if __name__ == "__main__":
    main(prog_name="dezero-steps")
