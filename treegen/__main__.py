"""Where the `treegen` command starts. It imports nothing before it is ready for Ctrl-C."""

import sys


def main() -> None:
    try:
        from treegen import cli

        cli.main()
    except KeyboardInterrupt:
        print("Error: Interrupted.", file=sys.stderr)
        sys.exit(130)


if __name__ == "__main__":
    main()
