import hashlib


def number_for(text: str) -> int:
    """A hash that fits a database's integer."""
    return int.from_bytes(hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=8).digest(), signed=True)
