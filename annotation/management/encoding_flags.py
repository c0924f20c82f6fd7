from argparse import ArgumentParser


def add_encoding(parser: ArgumentParser) -> None:
    parser.add_argument("--encoding", default="", help="of a text file that is not UTF-8, such as cp1252")


def add_zip_encoding(parser: ArgumentParser) -> None:
    parser.add_argument("--zip-encoding", default="", help="of names in a zip that are not UTF-8, such as cp850")
