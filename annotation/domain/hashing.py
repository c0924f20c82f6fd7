import hashlib


def number_for(text: str) -> int:
    """Hash a text to a number that fits a database's 64-bit integer."""
    return int.from_bytes(hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=8).digest(), signed=True)
