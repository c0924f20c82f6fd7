"""How much one data file may hold. A compressed file is measured by what it unpacks to."""

MAX_DATA_BYTES = 256 * 2**20
TOO_LARGE = f"it holds over {MAX_DATA_BYTES // 2**20} MB besides its media. Split it into several files."
