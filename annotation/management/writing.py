from argparse import ArgumentParser


def add_overwrite(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--overwrite", action="store_true", help="also replace files that this command did not write, or you changed"
    )
